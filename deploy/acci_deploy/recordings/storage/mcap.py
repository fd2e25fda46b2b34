"""MCAP files of either ROS profile, whole or cut short."""

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from io import BufferedReader, FileIO

from mcap.exceptions import EndOfFile, McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from zstandard import ZstdError

from acci_deploy.recordings.messages import Topic, absolute, full_type_name
from acci_deploy.recordings.storage.base import BagFile, RawMessage


class _WholeReads(BufferedReader):
    """Without this, mcap takes the first part of a cut record for all of it."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size is not None and len(data) < size:
            raise EndOfFile
        return data


class McapFile(BagFile):
    errors = (McapError, ZstdError, struct.error, RuntimeError, ValueError, KeyError, OverflowError, OSError)

    def topics(self) -> list[Topic]:
        summary = self._summary
        if summary and summary.statistics and summary.statistics.channel_message_counts:
            counts = summary.statistics.channel_message_counts
        else:
            summary, counts = self._survey()
        types = {key: full_type_name(schema.name) for key, schema in summary.schemas.items()}
        return [
            Topic(
                absolute(c.topic), types.get(c.schema_id, "no type"), c.message_encoding, counts.get(key, 0)
            )
            for key, c in summary.channels.items()
        ]

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        if self._summary is None:
            yield from self._unindexed_messages(names)
            return
        spellings = {c.topic for c in self._summary.channels.values() if absolute(c.topic) in names}
        with self.path.open("rb") as stream:
            for _, channel, message in SeekingReader(stream).iter_messages(spellings):
                yield absolute(channel.topic), message.log_time, message.data

    @cached_property
    def _summary(self) -> Summary | None:
        """The index at the end of the file, if it is there and leads to the messages."""
        with self.path.open("rb") as stream, suppress(*self.errors):
            summary = SeekingReader(stream).get_summary()
            if summary and summary.chunk_indexes and summary.channels and summary.schemas:
                return summary
        return None

    def _records(self) -> Iterator[McapRecord]:
        """Every whole record from the start. mcap's own fallback would hold them all in memory."""
        with _WholeReads(FileIO(self.path)) as stream:
            try:
                yield from StreamReader(stream).records
            except self.errors:
                self.cut_short = True

    def _survey(self) -> tuple[Summary, dict[int, int]]:
        summary, counts = Summary(), Counter[int]()
        for record in self._records():
            if isinstance(record, Message):
                counts[record.channel_id] += 1
            elif isinstance(record, Channel):
                summary.channels[record.id] = record
            elif isinstance(record, Schema):
                summary.schemas[record.id] = record
        return summary, counts

    def _unindexed_messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        wanted: dict[int, str] = {}
        for record in self._records():
            if isinstance(record, Channel) and absolute(record.topic) in names:
                wanted[record.id] = absolute(record.topic)
            elif isinstance(record, Message) and record.channel_id in wanted:
                yield wanted[record.channel_id], record.log_time, record.data
