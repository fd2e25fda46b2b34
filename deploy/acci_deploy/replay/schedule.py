"""Which frames to act on: those that the node did, if the bag says, or else those that it would."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.joint_states import JointStates
from acci_deploy.manifest import Manifest
from acci_deploy.pacing import FramePacer
from acci_deploy.recordings import Frame, Recording
from acci_deploy.recordings.commands import CommandLog, choose_commands
from acci_deploy.recordings.joints import choose_joint_topic
from acci_deploy.recordings.timeline import Timeline
from acci_deploy.replay.following import Follower, Pair, find_step_topic
from acci_deploy.safety.settings import GuardSettings
from acci_deploy.step_record import StepRecord


@dataclass(frozen=True)
class Cue:
    """A frame to act on, and the history to act with."""

    frame: Frame
    time_ns: int
    """From the recording's first frame."""
    answered_ns: int
    """About when the command that answers this frame would be logged."""
    reset: bool
    encoders: tuple[float, ...] = ()
    """Of `manifest.encoders`, with NaN for any that is stale or missing."""
    node_action: tuple[float, ...] | None = None
    node_past_actions: tuple[tuple[float, ...], ...] | None = None
    history_known: bool = True
    """False while the node's history reaches back to steps that the bag lacks."""


class Schedule:
    """Iterate to read the recording, once. The attributes then say what was in it."""

    def __init__(
        self,
        recording: Recording,
        manifest: Manifest,
        command_topic: str | None = None,
        follow_node: bool = True,
        joint_topic: str | None = None,
    ) -> None:
        self.recording = recording
        self._manifest = manifest
        bag = recording.bag
        if bag is None and (command_topic or joint_topic):
            option = "--command-topic" if command_topic else "--joint-topic"
            raise UserError(f"{recording.path} is a video, which has no topics. Leave out {option}.")
        commands = bag and choose_commands(bag, command_topic, manifest)
        self.command_topic = commands.name if commands else None
        self.step_topic = find_step_topic(bag, manifest) if bag and follow_node else None
        self.joint_topic = choose_joint_topic(bag, joint_topic) if bag and manifest.encoders else None
        self.steps_without_frame = 0
        self.notes: list[str] = []
        self._start_reading()

    def __iter__(self) -> Iterator[Cue]:
        if self.step_topic:
            cue = None
            for cue in self._followed():
                yield cue
            if cue:
                return
            self.notes.append(
                f"No step on {self.step_topic} matches a frame on {self.recording.topic}, so the node read "
                "another camera. Frames were thinned by their times instead."
            )
            self.step_topic, self.steps_without_frame = None, 0
            self._start_reading()
        yield from self._paced()

    def _start_reading(self) -> None:
        period_ns = 1e9 / self._manifest.control_rate_hz
        self.timeline = Timeline(round(period_ns))
        self._joints = JointStates(self._manifest.encoders, round(GuardSettings().stall_periods * period_ns))
        self.commands = CommandLog(self._manifest)

    def _read(self) -> Iterator[tuple[Frame | StepRecord, int]]:
        """Frames and step records with their log times. Commands and joints are put aside."""
        for item in self.recording.read(
            *filter(None, (self.command_topic, self.step_topic, self.joint_topic))
        ):
            if isinstance(item, Frame):
                yield item, item.log_ns
            elif item.topic == self.command_topic:
                self.commands.add(item.log_ns, item.message)
            elif item.topic == self.joint_topic:
                self._joints.add(item.message, item.log_ns)
            elif record := StepRecord.from_data(item.message.data):
                yield record, item.log_ns

    def _paced(self) -> Iterator[Cue]:
        pacer, was_blind = FramePacer(self._manifest.control_rate_hz), False
        for frame, log_ns in self._read():
            assert isinstance(frame, Frame)
            time_ns = self.timeline.advance(frame)
            if self.timeline.jumped_back:
                pacer.reset()
            if pacer.accept(time_ns):
                encoders = self._joints.positions(log_ns, frame.header_ns)
                yield Cue(frame, time_ns, log_ns, self.timeline.jumped_back or was_blind, tuple(encoders))
                was_blind = bool(np.isnan(encoders).any())

    def _pairs(self) -> Iterator[Pair]:
        follower = Follower()
        for item, log_ns in self._read():
            if isinstance(item, Frame):
                follower.add_frame(item, self.timeline.advance(item))
            else:
                follower.add_record(item, log_ns)
            yield from follower.pairs(log_ns)
        yield from follower.pairs(math.inf)

    def _followed(self) -> Iterator[Cue]:
        history = self._manifest.history
        at_rest = [tuple(self._manifest.safe_action)] * history.actions
        past_actions = deque(at_rest, maxlen=history.actions)
        next_index, unknown_steps, reset = None, 0, False
        for record, record_log_ns, frame, time_ns in self._pairs():
            if not (parts := record.split(len(self._manifest.actions), len(self._manifest.encoders))):
                continue
            own, applied, encoders = parts
            if record.reset:
                past_actions.extend(at_rest)
                unknown_steps, reset = 0, True
            elif record.index != next_index:
                unknown_steps = max(history.frames - 1, history.actions)
            if frame is None:
                self.steps_without_frame += 1
                unknown_steps = max(unknown_steps, history.frames)
            else:
                yield Cue(
                    frame, time_ns, record_log_ns, reset, encoders, own, (*past_actions,), not unknown_steps
                )
                reset = False
            past_actions.append(applied)
            next_index, unknown_steps = record.index + 1, max(0, unknown_steps - 1)
