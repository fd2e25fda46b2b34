"""A bag from a simulated robot, holding what a real one's would and no more: the shifts are not in it."""

import math
from collections.abc import Callable
from pathlib import Path

from acci_calibration.camera import CameraModel
from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.recordings.commands import COMMAND_TOPIC
from acci_deploy.recordings.joints import JOINT_TOPIC
from acci_deploy.recordings.writer import write_bag
from acci_deploy.staging import staged_path
from acci_train.episode import Episode, Shot, run_episode
from acci_train.rigs import Rig

IMAGE_TOPIC, INFO_TOPIC = "/camera/image_raw", "/camera/camera_info"
_START_NS = SECOND_NS  # A stamp of zero would mean that there is none.


def rig_camera(rig: Rig) -> CameraModel:
    """The calibration of a rig's ideal lens."""
    width, height = rig.size
    focal = height / 2 / math.tan(math.radians(rig.fovy_deg) / 2)
    return CameraModel(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def record(
    policy: Policy,
    rig: Rig,
    out: Path,
    steps: int | None = None,
    overwrite: bool = False,
    watch: Callable[[Shot], object] | None = None,
) -> Episode:
    """Run an episode, and write each frame, its camera_info and measured joints, and each command."""
    out = out.resolve()
    if overwrite and out.is_dir() and not _is_only_a_bag(out):
        raise UserError(f"{out} is a folder with more than a bag in it, so it stays. Choose another --out.")
    camera = rig_camera(rig)
    policy.use_camera(camera)
    policy.reset()
    measured = policy.manifest.measured_joints
    joints = [rig.task.joints.index(rig.task.joint(name)) for name in measured]
    with staged_path(out, overwrite) as draft, write_bag(draft) as bag:

        def write(shot: Shot) -> None:
            stamp_ns = _START_NS + shot.stamp_ns
            if measured:
                bag.write(JOINT_TOPIC, stamp_ns, bag.named_values(stamp_ns, measured, rig.qpos[joints]))
            bag.write(INFO_TOPIC, stamp_ns, bag.camera_info(stamp_ns, camera))
            bag.write(IMAGE_TOPIC, stamp_ns, bag.image(stamp_ns, shot.frame))
            if shot.action is not None:
                bag.write(COMMAND_TOPIC, stamp_ns, bag.floats(shot.action))
            if watch:
                watch(shot)

        return run_episode(
            lambda rgb: policy.step(rgb, rig.encoders).action, rig, steps, write, rig.task.can_score
        )


def _is_only_a_bag(folder: Path) -> bool:
    return {path.name for path in folder.iterdir()} <= {"metadata.yaml", f"{folder.name}.mcap"}
