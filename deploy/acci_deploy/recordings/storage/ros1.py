"""ROS 1 `.bag` files."""

import struct
from collections.abc import Collection, Iterator

from rosbags.rosbag1 import Reader, ReaderError

from acci_deploy.recordings.messages import Topic, absolute
from acci_deploy.recordings.storage.base import BagFile, RawMessage


class Ros1File(BagFile):
    # The last three come from the lz4 and bz2 decompressors.
    errors = (ReaderError, AssertionError, struct.error, KeyError, RuntimeError, OSError, ValueError)
    cure = "If its recorder was killed, `rosbag reindex` repairs it."

    def topics(self) -> list[Topic]:
        with Reader(self.path) as reader:
            return [Topic(absolute(c.topic), c.msgtype, "ros1", c.msgcount) for c in reader.connections]

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        with Reader(self.path) as reader:
            # To rosbags, no connections means all of them.
            if wanted := [c for c in reader.connections if absolute(c.topic) in names]:
                for connection, log_ns, data in reader.messages(wanted):
                    yield absolute(connection.topic), log_ns, data
