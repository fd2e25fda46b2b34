"""A bag of any ROS version, in one file or many, as topics and messages."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from acci_deploy.errors import UserError
from acci_deploy.recordings.messages import Topic, absolute, deserialize
from acci_deploy.recordings.storage.base import BagFile
from acci_deploy.recordings.storage.finding import find_files, open_file
from acci_deploy.settings import suggest


class Logged(NamedTuple):
    topic: str
    log_ns: int
    message: Any
    """None if it does not deserialize."""


class Bag:
    """Its files stay available until `cleanup` closes."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        """Those that hold a message."""
        self.notes: list[str] = []
        """What is missing or damaged."""
        self._files: list[BagFile] = []
        faults = [fault for file in find_files(path, self.notes) if (fault := self._add(file, cleanup))]
        if not self._files:
            raise UserError(" ".join(faults))
        self.notes += faults

    def of_type(self, *types: str) -> list[Topic]:
        return [t for t in self.topics.values() if t.type in types and t.serialization in ("ros1", "cdr")]

    def topic(self, name: str, types: Collection[str]) -> Topic:
        """The topic that a user named, which must have one of these types."""
        name, fitting = absolute(name), self.of_type(*types)
        if name not in self.topics:
            advice = suggest(name, [topic.name for topic in fitting]) if fitting else self.listing()
            raise UserError(f"{self.path} has no messages on {name}. {advice}")
        if self.topics[name] not in fitting:
            raise UserError(f"{name} holds {self.topics[name].type}, not {' or '.join(types)}.")
        return self.topics[name]

    def listing(self) -> str:
        lines = "".join(f"\n  {topic}" for topic in self.topics.values())
        return "\n".join([f"Its topics are:{lines}" if lines else "It holds no messages.", *self.notes])

    def read(self, *names: str) -> Iterator[Logged]:
        """The messages on these topics in log order, one at a time."""
        for file in self._files:
            try:
                for name, log_ns, data in file.messages(names):
                    yield Logged(name, log_ns, deserialize(data, self.topics[name]))
            except file.errors as error:
                reason = str(error) or type(error).__name__
                note = f"{file.path.name} is damaged ({reason}), so some of its messages were not read."
                if note not in self.notes:
                    self.notes.append(note)

    def first(self, name: str) -> Any:
        """A topic's first message that deserializes, or None."""
        return next((logged.message for logged in self.read(name) if logged.message is not None), None)

    def _add(self, path: Path, cleanup: ExitStack) -> str | None:
        """Take in a file's topics, and say what is wrong with it, if anything."""
        file = open_file(path, cleanup)
        if file is None:
            return f"{path} is empty or is not a bag."
        try:
            topics = file.topics()
        except file.errors as error:
            return f"{path} cannot be read: {str(error).rstrip('.')}. {file.cure}".rstrip()
        self._files.append(file)
        for topic in topics:
            if known := self.topics.get(topic.name):
                self.topics[topic.name] = replace(known, count=known.count + topic.count)
            elif topic.count:
                self.topics[topic.name] = topic
        return f"{path.name} {file.fault}" if file.fault else None
