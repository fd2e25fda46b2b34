"""The guard: passes commands only while it is armed, and disarms itself at the first fault."""

import math

import numpy as np

from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.manifest import Action, Manifest
from acci_deploy.policy import Step
from acci_deploy.safety.encoders import EncoderCheck
from acci_deploy.safety.faults import Fault
from acci_deploy.safety.holding import SafeAction
from acci_deploy.safety.picture import BlankCheck, FrozenCheck
from acci_deploy.safety.reading import LimitCheck, SceneCheck
from acci_deploy.safety.settings import GuardSettings, per_action
from acci_deploy.safety.timing import StampCheck

_LARGE_COMMAND = 0.05  # Of the way from the safe action to its limit.
# Arming with the camera down must not start the motor whenever it happens to come back.
_ARMING_WAIT_NS = 2 * SECOND_NS


class Guard:
    """Give `filter` every step, and call `tick` when frames may have stopped. Both take the same clock.

    A bundle with encoders or position servos also needs `measure` before each.
    With `judge_scene` off, for commands that do not depend on the picture, an unknown scene is no fault.
    """

    def __init__(
        self, manifest: Manifest, settings: GuardSettings | None = None, judge_scene: bool = True
    ) -> None:
        settings = settings or GuardSettings()
        period_ns = SECOND_NS / manifest.control_rate_hz
        self.stall_ns = round(settings.stall_periods * period_ns)
        self._safe = SafeAction(manifest)
        self._range = low, high = np.array([(action.low, action.high) for action in manifest.actions]).T
        self._cap = cap = per_action("max_action", settings.max_action, manifest)
        self.limits = list(map(_describe_limits, manifest.actions, cap))
        """What each action may be, in words."""
        large = np.minimum(_LARGE_COMMAND * np.maximum(high - self.safe, self.safe - low), cap / 2)
        self._large = np.where(large > 0, large, np.inf)

        self._stamps = StampCheck(round(settings.late_periods * period_ns))
        self._blank, self._frozen = BlankCheck(), FrozenCheck(manifest.control_rate_hz)
        self._scene, self._limits = SceneCheck(manifest), LimitCheck(manifest, settings.limit_margin)
        self._encoders = EncoderCheck(manifest)
        self._positions: np.ndarray = np.full(len(manifest.measured_joints), np.nan)
        self._judge_scene = judge_scene
        self._arrival_ns: int | None = None
        self._deadline_ns: int | None = None

        self.armed = False
        self.driving = False
        """Armed, and past the first frame that raised no doubt."""
        self._driven = self._driven_before = self.safe
        self.fault: Fault | None = None
        """What is wrong now, armed or not."""
        self.trip: Fault | None = None
        """What disarmed it. It stays until the next arming."""

    @property
    def safe(self) -> np.ndarray:
        return self._safe.value

    @property
    def command(self) -> np.ndarray | None:
        """What the motor should be doing now, in SI units. None while a servo's position is unknown."""
        return self._driven if self.driving else self.safe_command

    @property
    def safe_command(self) -> np.ndarray | None:
        """What `command` would be if the guard tripped now."""
        return self.safe if self._safe.known else None

    @property
    def low(self) -> np.ndarray:
        return np.maximum(self._range[0], self.safe - self._cap)

    @property
    def high(self) -> np.ndarray:
        return np.minimum(self._range[1], self.safe + self._cap)

    @property
    def _recognised(self) -> bool:
        """Whether the latest frame showed the robot."""
        return not (self._blank.doubtful or self._scene.doubtful)

    def arm(self, now_ns: int) -> Fault | None:
        """Arm, or return the fault in the picture that stands in the way."""
        if self.armed:
            return None
        if self.fault and self.fault.cause not in ("stalled", "late"):
            return self.fault
        self.armed, self.trip = True, None
        self._stamps.accept_delay()
        if self._deadline_ns is not None and now_ns > self._deadline_ns:
            self._deadline_ns = now_ns + max(_ARMING_WAIT_NS, self.stall_ns)
        return None

    def disarm(self, trip: Fault | None = None) -> None:
        if self.armed:
            self.trip = trip
        self.armed = self.driving = False

    def measure(self, positions: np.ndarray) -> None:
        """The present positions of `manifest.measured_joints`, with NaN for any that is stale or missing."""
        self._positions = positions
        self._safe.measure(positions, self.driving)

    def wait_ns(self, now_ns: int) -> float:
        """How long until `tick` would find that frames have stopped."""
        return math.inf if self._deadline_ns is None else self._deadline_ns - now_ns

    def tick(self, now_ns: int) -> None:
        if self._arrival_ns is None or self._deadline_ns is None:
            return
        if now_ns < self._arrival_ns:  # A simulated clock began again.
            self._arrival_ns, self._deadline_ns = now_ns, now_ns + self.stall_ns
        elif now_ns > self._deadline_ns:
            silence_ms = (now_ns - self._arrival_ns) / 1e6
            self.fault = Fault("stalled", f"no usable frame came for {silence_ms:.0f} ms. Check the camera.")
            self.disarm(self.fault)
            self._stamps.accept_delay()

    def filter(
        self, step: Step, stamp_ns: int, arrival_ns: int, wanted: np.ndarray | None = None
    ) -> np.ndarray | None:
        """The command for a step on a frame with this header stamp. `wanted` replaces the step's action."""
        self.tick(arrival_ns)
        self._arrival_ns, self._deadline_ns = arrival_ns, arrival_ns + self.stall_ns
        wanted = step.action if wanted is None else wanted
        self.fault = self._find_fault(step, wanted, stamp_ns, arrival_ns)
        if self.fault:
            self.disarm(self.fault)
        elif self.armed and not self.driving:
            self.driving = not self._in_doubt()
        driven = np.minimum(np.maximum(wanted, self.low), self.high) if self.driving else self.safe
        self._driven_before, self._driven = self._driven, driven
        if self.driving:
            self._safe.commanded(driven)
        return self.command

    def _find_fault(self, step: Step, wanted: np.ndarray, stamp_ns: int, arrival_ns: int) -> Fault | None:
        timing = self._stamps.check(stamp_ns, arrival_ns)
        if not all(map(math.isfinite, [step.misfit or 0, *step.latent.tolist(), *wanted.tolist()])):
            return Fault(
                "not finite", "the networks gave NaN or infinity. Check the bundle and the provider."
            )
        blank = self._blank.check(step.frame)
        frozen = self._frozen.check(step.frame, self._effort())
        encoders = self._encoders.check(self._positions)
        scene = self._scene.check(step)
        # A position read from an unrecognised picture means nothing.
        limits = self._limits.check(step.latent) if self._recognised else None
        if self._recognised:
            self._safe.guess(step.latent)
        return blank or (scene if self._judge_scene else None) or encoders or limits or frozen or timing

    def _effort(self) -> float:
        """How hard the last command pushed, where 1 is large. A servo pushes only when its target moves."""
        still = np.where(self._safe.is_servo, self._driven_before, self.safe)
        return max((abs(self._driven - still) / self._large).tolist()) if self.driving else 0.0

    def _in_doubt(self) -> bool:
        if self._stamps.doubtful or self._blank.doubtful or self._encoders.doubtful:
            return True
        return self._judge_scene if self._scene.doubtful else self._limits.doubtful


def _describe_limits(action: Action, cap: float) -> str:
    low, high, lead = action.low, action.high, ""
    if action.mode != "position":
        low, high = max(low, action.safe - cap), min(high, action.safe + cap)
    elif math.isfinite(cap):
        lead = f" within {cap:g} of its position"
    return f"{action.name} from {low:g} to {high:g} {action.unit}{lead}"
