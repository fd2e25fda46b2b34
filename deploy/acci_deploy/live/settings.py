"""The node's parameters."""

from typing import Annotated

from pydantic import Field, field_validator

from acci_deploy.live.command_types import CommandType
from acci_deploy.safety.settings import GuardSettings, OneOrEach


class LiveSettings(GuardSettings):
    bundle: str = ""
    """The bundle's folder."""
    provider: str = "auto"
    """Where the networks run: cpu, cuda, auto for the faster of them, or one of ONNX Runtime's own names."""
    calibration: str = ""
    """A camera calibration file, used in place of camera_info."""
    use_camera_info: bool = True
    """Whether to map frames through camera_info. If not, and with no calibration file, they are cropped."""
    armed: bool = False
    """Whether to start armed, so that the motor moves with the first good frame."""
    allow_unlearned: bool = False
    """Whether a policy may be armed although its bundle says that it did not learn its task."""
    scale: Annotated[tuple[float, ...], OneOrEach] = (1.0,)
    """The drive's units for each SI unit, negative if it runs the other way: one value, or one an action."""
    command_type: CommandType = "Float64MultiArray"
    """The message on ~/command: Float64MultiArray, TwistStamped or JointState."""
    frame_id: str = ""
    """The frame in the header of a TwistStamped or JointState command."""
    probe: bool = False
    """Whether arming plays a small timed motion in place of the policy."""
    probe_share: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    """The probe's largest command, as a share of the action's limit. max_action still holds."""
    probe_seconds: Annotated[float, Field(ge=2, le=60)] = 7.0
    """How long the probe plays before it disarms."""

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: tuple[float, ...]) -> tuple[float, ...]:
        if 0 in scale:
            raise ValueError("it cannot be 0. To hold an action still, set its max_action to 0")
        return scale
