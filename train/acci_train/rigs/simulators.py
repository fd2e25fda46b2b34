"""The simulators that a rig can run in."""

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest
from acci_train.rigs.rig import Rig
from acci_train.rigs.shifts import Shifts
from acci_train.tasks import Task


def open_rig(
    task: Task,
    simulator: str,
    shifts: Shifts | None = None,
    size: tuple[int, int] | None = None,
    fovy_deg: float | None = None,
    seed: int = 0,
) -> Rig:
    """A rig at its start. By default its camera has the task's view at twice the training resolution."""
    kind: type[Rig]
    if simulator == "mujoco":
        from acci_train.rigs.mujoco_rig import MujocoRig

        kind = MujocoRig
    elif simulator == "pybullet":
        from acci_train.rigs.pybullet_rig import PybulletRig

        kind = PybulletRig
    else:
        raise UserError(f"There is no simulator {simulator}. {suggest(simulator, ['mujoco', 'pybullet'])}")
    size = size or (2 * task.camera.width, 2 * task.camera.height)
    return kind(task, shifts or {}, size, fovy_deg or task.camera.fovy_deg, seed)
