"""ROS 1 `.bag` files."""

import struct
from collections.abc import Collection, Iterator

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Chunk, Header

from acci_deploy.recordings.messages import Topic, absolute, check_unpacked
from acci_deploy.recordings.storage.base import BagFile, RawMessage


class _LimitedReader(Reader):
    def read_chunk(self) -> Chunk:
        """rosbags passes over the size that a chunk declares."""
        assert self.bio
        start, header = self.bio.tell(), Header.read(self.bio)
        self.bio.seek(start)
        chunk = super().read_chunk()

        def unpack(data: bytes) -> bytes:
            check_unpacked(header.get_uint32("size"))
            return chunk.decompressor(data)

        return chunk if header.get_string("compression") == "none" else chunk._replace(decompressor=unpack)


class Ros1File(BagFile):
    # RuntimeError and OSError come from the lz4 and bz2 decompressors.
    errors = (ReaderError, AssertionError, struct.error, LookupError, RuntimeError, OSError, *BagFile.errors)
    cure = "If its recorder was killed, `rosbag reindex` repairs it."

    def topics(self) -> list[Topic]:
        with Reader(self.path) as reader:
            return [Topic(absolute(c.topic), c.msgtype, "ros1", c.msgcount) for c in reader.connections]

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        with _LimitedReader(self.path) as reader:
            # To rosbags, no connections means all of them.
            if wanted := [c for c in reader.connections if absolute(c.topic) in names]:
                for connection, log_ns, data in reader.messages(wanted):
                    yield absolute(connection.topic), log_ns, data
