"""Places a camera where it sees the whole of a robot's motion, and sees each joint move."""

from itertools import product

import mujoco
import numpy as np

from acci_train.tasks.camera import aim
from acci_train.tasks.joints import Joint
from acci_train.tasks.parts import is_moving
from acci_train.tasks.poses import draw_poses, place_geoms
from acci_train.tasks.settings import CameraPose

FOVY_DEG = 45
# The share of the picture that the robot's reach fills. The rest is room for the camera to be off.
FILL = 0.88
# From the front first, so that it wins a tie.
_DIRECTIONS = [*product((0, 20, 40), (0, 180, 90, 270, 45, 135, 225, 315)), (90, 0)]


def measure_robot(model: mujoco.MjModel, geoms: list[int]) -> float:
    """The width, in metres, of the geoms that move, as the model stands."""
    moving = [geom for geom in geoms if is_moving(model, geom)] or geoms
    return float(np.ptp(_corners(model, moving, model.qpos0[None]).reshape(-1, 3), axis=0).max())


def find_scenery(model: mujoco.MjModel, joints: list[Joint], geoms: list[int]) -> list[int]:
    """The fixed geoms that reach far beyond the robot, such as a table. Framing them would shrink it."""
    fixed = np.array([not is_moving(model, geom) for geom in geoms])
    if fixed.all():
        return []
    corners = _corners(model, geoms, draw_poses(joints, np.random.default_rng(0), 100))
    reach = corners[:, ~fixed].reshape(-1, 3)
    centre, radius = (reach.min(0) + reach.max(0)) / 2, np.ptp(reach, axis=0).max() / 2
    far = np.abs(corners[0] - centre).max((1, 2)) > 1.6 * radius
    return np.array(geoms)[fixed & far].tolist()


def place_camera(
    model: mujoco.MjModel, joints: list[Joint], geoms: list[int], start: np.ndarray
) -> CameraPose:
    poses = np.r_[start[None], draw_poses(joints, np.random.default_rng(0), 200)]
    corners = _corners(model, geoms, poses)
    moves = np.array([_corners(model, geoms, poses + 1e-4 * step) - corners for step in np.eye(len(joints))])
    moves = moves.reshape(len(joints), len(poses), -1, 3)

    def clarity(view: tuple[np.ndarray, np.ndarray]) -> float:
        """Mostly by the poses in which some joint moves along the line of sight."""
        seen = np.linalg.norm(np.cross(moves, view[0]), axis=-1).mean(-1)
        share = (seen + 1e-12) / (np.linalg.norm(moves, axis=-1).mean(-1) + 1e-12)
        return round(float(np.log(share.min(0) + 0.05).mean()), 1)

    forward, up = max((_view(*angles) for angles in _DIRECTIONS), key=clarity)
    rotation = aim(forward, up)
    points = corners.reshape(-1, 3) @ rotation
    centre = (points.min(0) + points.max(0)) / 2
    across, depth = np.abs(points - centre)[:, :2].max(1), (points - centre)[:, 2]
    distance = np.max(across / (FILL * np.tan(np.radians(FOVY_DEG) / 2)) - depth)
    look_at, digits = rotation @ centre, 2 - int(np.floor(np.log10(distance)))
    position, look_at = (
        (point.round(digits) + 0).tolist() for point in (look_at - distance * forward, look_at)
    )
    return CameraPose(position=position, look_at=look_at, up=up.tolist(), fovy_deg=FOVY_DEG)


def _view(elevation_deg: float, azimuth_deg: float) -> tuple[np.ndarray, np.ndarray]:
    """The direction of sight, and of the picture's top."""
    down, around = np.radians([elevation_deg, azimuth_deg])
    forward = np.array([-np.sin(around) * np.cos(down), np.cos(around) * np.cos(down), -np.sin(down)])
    return forward, np.eye(3)[1 if elevation_deg == 90 else 2]


def _corners(model: mujoco.MjModel, geoms: list[int], poses: np.ndarray) -> np.ndarray:
    """Of the geoms' bounding boxes, in the world: (poses, geoms, 8, 3)."""
    origins, axes = place_geoms(model, poses)
    boxes = model.geom_aabb[geoms, None]
    local = boxes[..., :3] + boxes[..., 3:] * np.array(list(product((-1, 1), repeat=3)))
    return origins[:, geoms, None] + local @ axes[:, geoms]
