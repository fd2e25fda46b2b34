"""ROS 2 `.db3` files.

Every version has the same two tables. They are queried here because rosbags' reader skips the
write-ahead log, where a killed recorder's last messages are, and misreads `#`, `?` and `%` in a path.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing

from acci_deploy.recordings.messages import Topic, absolute, full_type_name
from acci_deploy.recordings.storage.base import BagFile, RawMessage


class SqliteFile(BagFile):
    errors = (sqlite3.DatabaseError, *BagFile.errors)
    cure = "If it was cut short, the `.recover` command of sqlite3 saves what is left."

    def topics(self) -> list[Topic]:
        with self._connect() as database:
            counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
            rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
            return [
                Topic(absolute(name), full_type_name(kind), form, counts.get(key, 0))
                for key, name, kind, form in rows
            ]

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        with self._connect() as database:
            topics = {key: absolute(name) for key, name in database.execute("SELECT id, name FROM topics")}
            keys = [key for key, name in topics.items() if name in names]
            query = (
                "SELECT topic_id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(keys))}) ORDER BY timestamp, id"
            )
            for key, log_ns, data in database.execute(query, keys):
                yield topics[key], log_ns, data

    def _connect(self) -> "closing[sqlite3.Connection]":
        has_log = self.path.with_name(f"{self.path.name}-wal").exists()
        # An immutable database opens on a read-only disk, and leaves no files beside the bag.
        uri = f"{self.path.resolve().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
        return closing(sqlite3.connect(uri, uri=True, check_same_thread=False))
