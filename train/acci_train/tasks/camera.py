"""The task's camera, and how the camera factors move it."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from acci_deploy.errors import UserError
from acci_deploy.manifest import Camera
from acci_deploy.settings import suggest
from acci_train.tasks.factors import CAMERA_FACTORS
from acci_train.tasks.settings import CameraPose

# MuJoCo's cameras look along -z with y up. Everything else here uses the optical frame.
OPTICAL_TO_MUJOCO = np.diag([1.0, -1.0, -1.0])
PLACED_CAMERA = "robot-acci"


def add_camera(spec: mujoco.MjSpec, pose: CameraPose) -> None:
    quat = np.zeros(4)
    mujoco.mju_mat2Quat(
        quat, (aim(np.subtract(pose.look_at, pose.position), pose.up) @ OPTICAL_TO_MUJOCO).ravel()
    )
    camera = spec.worldbody.add_camera(name=PLACED_CAMERA, pos=pose.position, quat=quat, fovy=pose.fovy_deg)
    # Whatever the model's default camera is like. `make_pinhole` does the same for its lens.
    camera.mode = mujoco.mjtCamLight.mjCAMLIGHT_FIXED
    camera.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def make_pinhole(model: mujoco.MjModel, camera: int, fovy_deg: float) -> None:
    """Give a camera square pixels and a central axis. With a sensor size, MuJoCo would ignore `fovy`."""
    model.cam_sensorsize[camera] = _projections(model)[camera] = 0
    model.cam_fovy[camera] = fovy_deg


def aim(forward: np.ndarray, up: ArrayLike) -> np.ndarray:
    """The optical-to-world rotation of a camera that looks along `forward`."""
    right = np.cross(forward, np.asarray(up))
    if not right.any():
        raise UserError("the camera's look_at must lie away from its position, and not along its `up`.")
    axes = np.stack([right, np.cross(forward, right), forward], -1)
    return axes / np.linalg.norm(axes, axis=0)


def read_camera(model: mujoco.MjModel, name: str, size: int, geoms: list[int]) -> Camera:
    names = [model.camera(index).name for index in range(model.ncam)]
    if name not in names:
        cure = suggest(name, names) if names else "Give the camera's position and look_at instead."
        raise UserError(f"the model has no camera {name}. {cure}")
    camera = model.camera(name)
    if _projections(model)[camera.id] or not 0 < camera.fovy[0] < 180:
        raise UserError(
            f"the camera {name} is orthographic or has no field of view. Give it a real lens's fovy."
        )
    data, moved = (_placed(model, model.qpos0 + step * np.linspace(1, 2, model.nq)) for step in (0, 0.1))
    # A camera may ride on a body, follow one, or turn after one.
    for poses in ((data.cam_xpos, moved.cam_xpos), (data.cam_xmat, moved.cam_xmat)):
        if np.ptp(poses, axis=0)[camera.id].max() > 1e-9:
            raise UserError(f"the camera {name} moves with the robot. Only fixed cameras are supported.")
    position = data.cam_xpos[camera.id]
    rotation = (data.cam_xmat[camera.id].reshape(3, 3) @ OPTICAL_TO_MUJOCO).round(12) + 0.0
    focus_distance = float((data.geom_xpos[geoms].mean(0) - position) @ rotation[:, 2])
    if not 0 < focus_distance < np.inf:
        raise UserError(f"the camera {name} looks away from the robot.")
    return Camera(
        width=size,
        height=size,
        fovy_deg=camera.fovy[0],
        position=position.tolist(),
        rotation=rotation.tolist(),
        focus_distance=focus_distance,
    )


def _placed(model: mujoco.MjModel, qpos: np.ndarray) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
        stage(model, data)
    return data


def _projections(model: mujoco.MjModel) -> np.ndarray:
    """Zero for each camera that sees in perspective. MuJoCo has renamed the array."""
    return model.cam_projection if hasattr(model, "cam_projection") else model.cam_orthographic


def move_camera(camera: Camera, offsets: np.ndarray, turns_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """World positions (n, 3) and optical-to-world rotations (n, 3, 3) of a displaced camera.

    `offsets` (n, 4) holds the camera factors. Horizontal and vertical say where the optical axis meets the
    robot's plane; `turns_deg` (n, 2), a pan right and a tilt up, says how much of that comes from turning.
    """
    right, up, back, roll_deg = offsets.T
    pan, tilt = np.tan(np.radians(turns_deg)).T
    forward = np.stack([pan, -tilt, np.ones_like(pan)], -1)
    aimed_at = np.stack([right, -up, np.full_like(up, camera.focus_distance)], -1)
    position = aimed_at - forward * (camera.focus_distance + back)[:, None]

    z = forward / np.linalg.norm(forward, axis=-1, keepdims=True)
    x = np.cross([0, 1, 0], z)
    x /= np.linalg.norm(x, axis=-1, keepdims=True)
    y = np.cross(z, x)
    cos, sin = np.cos(np.radians(roll_deg))[:, None], np.sin(np.radians(roll_deg))[:, None]
    rotation = np.stack([cos * x + sin * y, cos * y - sin * x, z], -1)
    nominal = np.array(camera.rotation)
    return camera.position + position @ nominal.T, nominal @ rotation


def scale_to_scene(camera: Camera, moves: tuple[float, float, float, float]) -> dict[str, float]:
    """Camera factors that change this picture as `moves` change the cart-pole's, from 3 m with a 45° lens."""
    depth = camera.focus_distance / 3
    width = depth * float(np.tan(np.radians(camera.fovy_deg) / 2) / np.tan(np.radians(45) / 2))
    return {name: scale * move for name, scale, move in zip(CAMERA_FACTORS, (width, width, depth, 1), moves)}


def focal_length(camera: Camera) -> float:
    """In pixels."""
    return float(camera.height / 2 / np.tan(np.radians(camera.fovy_deg) / 2))


def project(camera: Camera, position: np.ndarray, rotation: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Pixels (n, points, 2) right of and below the picture's centre, for world points (n, points, 3)."""
    optical = (points - position[:, None]) @ rotation
    return focal_length(camera) * optical[..., :2] / optical[..., 2:]
