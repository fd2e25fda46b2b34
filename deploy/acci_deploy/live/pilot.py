"""From each camera message to a guarded command."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.frames import decode_frame, header_stamp_ns
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.joint_states import JointStates
from acci_deploy.live.lens import Lens
from acci_deploy.live.settings import LiveSettings
from acci_deploy.pacing import FramePacer
from acci_deploy.policy import Policy, Step
from acci_deploy.recordings import Frame
from acci_deploy.recordings.timeline import Timeline
from acci_deploy.safety import Fault, Guard
from acci_deploy.safety.probe import Probe
from acci_deploy.safety.settings import per_action
from acci_deploy.step_record import StepRecord

_log = logging.getLogger(__name__)
_NOT_DECODED = np.empty((0, 0, 3), np.uint8)


@dataclass(frozen=True)
class Turn:
    """One step, and what came of it."""

    message: Any
    step: Step
    applied: np.ndarray
    """After the guard and the cap, in SI units."""
    encoders: np.ndarray
    index: int
    reset: bool

    @property
    def record(self) -> list[float]:
        actions = *self.step.action, *self.applied, *self.encoders
        return StepRecord.of(self.message, index=self.index, reset=self.reset, action=actions).to_data()


class Pilot:
    """Thins, decodes, acts and guards. `now_ns` is arrival time throughout. One thread at a time."""

    def __init__(self, settings: LiveSettings) -> None:
        if not settings.bundle:
            raise UserError("No bundle was given. Set the parameter `bundle` to a bundle's folder.")
        self.settings = settings
        calibration = Path(settings.calibration).expanduser() if settings.calibration else None
        self.policy = Policy.load(settings.bundle, settings.provider, calibration)
        self.manifest = manifest = self.policy.manifest
        self.guard = Guard(manifest, settings, judge_scene=not settings.probe)
        self.joints = JointStates(manifest.measured_joints, self.guard.stall_ns)
        self.period_ns = round(SECOND_NS / manifest.control_rate_hz)
        self.lens = Lens(self.policy) if settings.use_camera_info and not calibration else None
        """None unless camera_info is wanted."""
        self.scale = per_action("scale", settings.scale, manifest)
        for action, scale in zip(manifest.actions, self.scale):
            if action.mode == "position" and scale < 0:
                raise UserError(
                    f"scale cannot be negative for the position servo {action.name}: holding its measured "
                    "position could send it to the mirrored one. Reverse it in its driver, or in the model."
                )
        self._timeline, self._pacer = Timeline(self.period_ns), FramePacer(manifest.control_rate_hz)
        self._probe: Probe | None = None
        self._steps = 0
        self._stepped_ns: int | None = None
        # The first run of a network is slow, above all on a GPU.
        blank = np.zeros((manifest.camera.height, manifest.camera.width, 3), np.uint8)
        self.policy.step(blank, np.zeros(len(manifest.encoders)))

    @property
    def unfit(self) -> Fault | None:
        """Why this bundle may not drive, whatever the picture shows. The probe does not use its actor."""
        if not self.manifest.warning or self.settings.allow_unlearned or self.settings.probe:
            return None
        return Fault("unlearned", f"{self.manifest.warning} To arm it all the same, set allow_unlearned.")

    def for_drive(self, action: np.ndarray | None) -> list[float] | None:
        """An SI action in the drive's units and direction. None stays None: there is nothing to send."""
        return None if action is None else (self.scale * action + 0.0).tolist()  # Adding 0 turns -0 into 0.

    def measure(self, now_ns: int) -> None:
        """Tell the guard where the joints are. Call it after `joints.add`, and whenever time has passed."""
        self.guard.measure(self.joints.positions(now_ns))

    def arm(self, now_ns: int) -> Fault | None:
        """Arm, or return the fault that stands in the way."""
        if self.settings.probe and not self.guard.armed:
            self._probe = None
        return self.unfit or self.guard.arm(now_ns)

    def reset(self) -> None:
        """Start the next step with no history."""
        self._stepped_ns = None

    def use_camera_info(self, info: Any, image_topic: str) -> None:
        if self.lens:
            self.lens.offer(info, image_topic)

    def offer(self, message: Any, now_ns: int) -> Turn | None:
        """Act on an Image or CompressedImage, unless thinning drops it. One that is of no use raises."""
        stamp_ns = header_stamp_ns(message)
        time_ns = self._timeline.advance(Frame(_NOT_DECODED, stamp_ns, now_ns))
        del self._timeline.times_ns[:-1]
        if self._timeline.jumped_back:
            self._pacer.reset()
            self.reset()
        if not self._pacer.accept(time_ns):
            return None
        try:
            rgb = decode_frame(message)
            if self.lens and self.lens.fit((rgb.shape[1], rgb.shape[0])):
                self.reset()  # The robot would seem to jump.
            # Across a gap, the history would show velocities that the robot never had.
            reset = self._stepped_ns is None or not 0 <= now_ns - self._stepped_ns <= self.guard.stall_ns
            if reset:
                self.policy.reset()
            encoders = self.joints.positions(now_ns, stamp_ns)[: len(self.manifest.encoders)]
            # Without them the guard lets nothing through, but the picture is still worth reading.
            step = self.policy.step(rgb, np.where(np.isnan(encoders), 0, encoders))
        except Exception:
            self._pacer.reset()  # The next frame can stand in for this one.
            raise
        blind = np.isnan(encoders).any()
        self.guard.measure(np.where(blind, np.nan, self.joints.positions(now_ns)))
        command = self._guarded(step, stamp_ns, time_ns, now_ns)
        applied = self.guard.safe if command is None else command
        self.policy.set_past_actions(applied)
        poisoned = blind or (self.guard.fault and self.guard.fault.cause == "not finite")
        self._stepped_ns = None if poisoned else now_ns
        self._steps += 1
        return Turn(message, step, applied, encoders, self._steps - 1, reset)

    def _guarded(self, step: Step, stamp_ns: int, time_ns: int, now_ns: int) -> np.ndarray | None:
        guard = self.guard
        if not self.settings.probe:
            return guard.filter(step, stamp_ns, now_ns)
        wanted = guard.safe
        if guard.driving:
            settings = self.settings
            self._probe = self._probe or Probe(
                self.manifest, guard, settings.probe_share, settings.probe_seconds
            )
            wanted = self._probe.command(time_ns)
            if self._probe.finished:
                guard.disarm()
                _log.info("The probe has finished, and the node is disarmed.")
        return guard.filter(step, stamp_ns, now_ns, wanted)
