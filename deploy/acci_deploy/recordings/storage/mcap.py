"""MCAP files of either ROS profile, whole or cut short."""

import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from io import BufferedReader, FileIO
from operator import itemgetter

from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile, McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from zstandard import ZstdError

from acci_deploy.recordings.messages import Topic, absolute, check_unpacked, full_type_name
from acci_deploy.recordings.storage.base import BagFile, RawMessage

_RECORD_HEADER_BYTES = 9
_LOG_TIME = itemgetter(1)


class _WholeReads(BufferedReader):
    """Without this, mcap takes the first part of a cut record for all of it."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size is not None and len(data) < size:
            raise EndOfFile
        return data


class McapFile(BagFile):
    errors = (
        McapError,
        ZstdError,
        struct.error,
        RuntimeError,
        KeyError,
        OverflowError,
        OSError,
        *BagFile.errors,
    )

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
        return (
            self._indexed_messages(self._summary, names) if self._summary else self._streamed_messages(names)
        )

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
                for record in StreamReader(stream, emit_chunks=True).records:
                    yield from _unpack(record) if isinstance(record, Chunk) else [record]
            except (EndOfFile, struct.error):
                self.fault = "was cut short, as by a killed recorder. Every whole chunk was read."
            except self.errors as error:
                self.fault = f"has no index, and was read as far as a fault ({error})."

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

    def _indexed_messages(self, summary: Summary, names: Collection[str]) -> Iterator[RawMessage]:
        """A chunk that is damaged or too large costs only its own messages, and is reported at the end."""
        wanted = {key: absolute(c.topic) for key, c in summary.channels.items() if absolute(c.topic) in names}
        # Chunks may overlap in time. Messages wait here until no unread chunk can hold an earlier one.
        waiting: list[RawMessage] = []
        fault = None
        with self.path.open("rb") as stream:
            for index in sorted(summary.chunk_indexes, key=lambda index: index.message_start_time):
                if index.message_index_offsets and wanted.keys().isdisjoint(index.message_index_offsets):
                    continue
                due = bisect_right(waiting, index.message_start_time, key=_LOG_TIME)
                yield from waiting[:due]
                del waiting[:due]
                try:
                    stream.seek(index.chunk_start_offset + _RECORD_HEADER_BYTES)
                    records = _unpack(Chunk.read(ReadDataStream(stream)))
                except self.errors as error:
                    fault, records = error, []
                for record in records:
                    if isinstance(record, Message) and record.channel_id in wanted:
                        waiting.append((wanted[record.channel_id], record.log_time, record.data))
                waiting.sort(key=_LOG_TIME)
        yield from waiting
        if fault:
            raise fault

    def _streamed_messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        wanted: dict[int, str] = {}
        for record in self._records():
            if isinstance(record, Channel) and absolute(record.topic) in names:
                wanted[record.id] = absolute(record.topic)
            elif isinstance(record, Message) and record.channel_id in wanted:
                yield wanted[record.channel_id], record.log_time, record.data


def _unpack(chunk: Chunk) -> list[McapRecord]:
    if chunk.compression:
        check_unpacked(chunk.uncompressed_size)
    return breakup_chunk(chunk, validate_crc=True)
