"""What `manifest.json` says about a bundle. docs/bundle.md describes the format."""

import math
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from acci_deploy.settings import Settings

FORMAT_VERSION = 1

Vector = tuple[float, float, float]
Mode = Literal["effort", "velocity", "position"]


class Camera(Settings):
    """The nominal training camera."""

    width: PositiveInt
    height: PositiveInt
    fovy_deg: float = Field(gt=0, lt=180)
    position: Vector
    """In the task's world frame, in metres."""
    rotation: tuple[Vector, Vector, Vector]
    """Rows of the matrix from the optical frame (x right, y down, z forward) to the world frame."""
    focus_distance: PositiveFloat
    """Metres along the optical axis to the robot, where a pan or tilt is converted to an offset."""


class History(Settings):
    frames: PositiveInt
    """Latents that the actor reads, the newest included."""
    actions: NonNegativeInt
    """Past actions that the actor reads."""
    stacked: PositiveInt | None = None
    """Frames that the encoder reads at once, if it takes a stack."""


class Action(Settings):
    """One output of the policy, in SI units at the joint."""

    name: str
    joint: str
    unit: str
    low: float
    high: float
    safe: float
    """What a motor gets while the policy is not driving. A position servo is held where it is instead, and
    has its start position here only to fill the actor's history."""
    mode: Mode = "effort"

    @model_validator(mode="after")
    def _safe_within_limits(self) -> "Action":
        if not self.low <= self.safe <= self.high:
            raise ValueError(f"the safe value {self.safe} lies outside [{self.low}, {self.high}]")
        return self


class Joint(Settings):
    """A joint whose position is read from the picture."""

    name: str
    unit: str
    slots: tuple[int] | tuple[int, int]
    """Where the latent holds it: one slot, or an angle's cosine and sine."""
    limits: tuple[float, float] | None
    """The end stops, if it has any."""

    def read(self, latent: np.ndarray) -> np.ndarray:
        """The position, from latents (..., slots)."""
        values = [latent[..., slot] for slot in self.slots]
        return values[0] if len(values) == 1 else np.arctan2(values[1], values[0])


class Slot(Settings):
    """One element of the latent."""

    name: str
    unit: str
    factor: str | None
    """The factor that it reads. State slots have none."""


class Factor(Settings):
    name: str
    unit: str
    nominal: list[float] = Field(min_length=1)
    """One value, or three for a colour."""
    low: list[float] = Field(min_length=1)
    """With `high`, the range that training reached."""
    high: list[float] = Field(min_length=1)


class SceneLimits(Settings):
    """What tells the trained scene from others."""

    misfit_median: PositiveFloat
    trust_slot: int | None
    doubt_limit: float
    false_alarm_rate: float
    """The share of well-read frames whose doubt passes the limit."""


class Meter(Settings):
    """How one number of a factor is read, and when it raises an alarm. None leaves a side open."""

    name: str
    factor: str
    unit: str
    signal: str
    """A slot's name, or a gauge's, which starts with `frame.`."""
    line: tuple[float, float] = (1, 0)
    """The scale and the offset from the signal to the unit."""
    possible: tuple[float | None, float | None]
    nominal: float
    trained: tuple[float, float]
    edge: tuple[float | None, float | None] = (None, None)
    """Readings beyond these rarely come from the inner three quarters of the range."""
    outside: tuple[float | None, float | None] = (None, None)
    """Readings beyond these rarely come from anywhere in it."""

    def read(self, signal: float) -> float:
        value, (least, most) = self.line[0] * signal + self.line[1], self.possible
        return min(max(value, -math.inf if least is None else least), math.inf if most is None else most)


class Reference(Settings):
    """Statistics of fresh simulated scenes from the trained range."""

    scenes: PositiveInt
    latent_mean: list[float]
    latent_std: list[float]
    slot_error: list[float]
    """Each slot's median absolute error, in its unit."""
    scene: SceneLimits | None
    """None if the encoder gives no misfit."""
    meters: list[Meter]
    false_alarm_rate: float
    """The share of scenes in which any meter passes its `outside`, and likewise its `edge`."""


class Performance(Settings):
    """How the bundle did in MuJoCo when it was exported."""

    mean_return: float
    episodes: PositiveInt
    solved_return: float
    """The task's."""

    @property
    def solved(self) -> bool:
        return self.mean_return >= self.solved_return


class Manifest(Settings):
    format_version: PositiveInt
    task: str
    """The task's name. Its files are in the bundle's `task` folder."""
    control_rate_hz: float = Field(ge=1e-3, le=1e6)
    camera: Camera
    history: History
    actions: list[Action]
    encoders: list[str] = Field(default_factory=list)
    """The joints whose measured position the actor reads."""
    joints: list[Joint]
    slots: list[Slot]
    factors: list[Factor]
    reference: Reference
    performance: Performance | None = None
    """None if export did not record it."""
    files: dict[str, str]
    """The SHA-256 of every other file, by its path inside the bundle."""

    @model_validator(mode="after")
    def _slots_exist(self) -> "Manifest":
        scene, names = self.reference.scene, {slot.name for slot in self.slots}
        read = [(f"the joint {joint.name}", slot) for joint in self.joints for slot in joint.slots]
        if scene and scene.trust_slot is not None:
            read.append(("the scene's test", scene.trust_slot))
        for reader, slot in read:
            if not 0 <= slot < len(self.slots):
                raise ValueError(f"{reader} reads slot {slot}, but there are {len(self.slots)}")
        for meter in self.reference.meters:
            if meter.signal not in names and not meter.signal.startswith("frame."):
                raise ValueError(f"the meter {meter.name} reads {meter.signal}, which is no slot")
        return self

    @property
    def warning(self) -> str | None:
        """What to tell whoever loads a policy that did not learn."""
        if self.performance is None or self.performance.solved:
            return None
        return (
            f"This policy did not learn its task: at export it returned {self.performance.mean_return:.1f} "
            f"in simulation, and {self.performance.solved_return:g} solves {self.task}. "
            "Train it for longer before it drives a robot."
        )

    @property
    def input_shapes(self) -> dict[str, list[int]]:
        """Of the encoder's and the actor's inputs, by name."""
        history, picture = self.history, [self.camera.height, self.camera.width, 3]
        shapes = {"frames": [1, history.stacked, *picture]} if history.stacked else {"frame": [1, *picture]}
        shapes |= {
            "latents": [1, history.frames, len(self.slots)],
            "actions": [1, history.actions, len(self.actions)],
            "encoders": [1, history.frames, len(self.encoders)],
        }
        return {name: shape for name, shape in shapes.items() if all(shape)}

    @property
    def measured_joints(self) -> list[str]:
        """Those to read from JointState: the actor's encoders, then the other joints of position servos."""
        servos = [action.joint for action in self.actions if action.mode == "position"]
        return list(dict.fromkeys([*self.encoders, *servos]))

    @property
    def safe_action(self) -> np.ndarray:
        return np.array([action.safe for action in self.actions])
