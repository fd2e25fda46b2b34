"""One model loaded in a PyBullet client of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.rigs.urdf import write_urdf


@contextmanager
def _without_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _without_stderr():  # Its C code announces its build time.
    import pybullet


class BulletRobot:
    """Positions, speeds and forces are in the model's order and measured as MuJoCo measures them."""

    def __init__(self, model: mujoco.MjModel, colors: dict[int, np.ndarray]) -> None:
        """`colors` holds the geoms to draw."""
        _refuse_what_would_be_lost(model)
        self._model, pairs = model, _touching_pairs(model)
        solid = {geom for pair in pairs for geom in pair}
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | (pybullet.URDF_USE_SELF_COLLISION if pairs else 0)
        with TemporaryDirectory() as folder:
            path = write_urdf(model, colors, solid, Path(folder))
            self.client = client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
            pybullet.setPhysicsEngineParameter(enableFileCaching=0, **client)
            self._id = pybullet.loadURDF(str(path), useFixedBase=True, flags=flags, **client)
        pybullet.setGravity(*model.opt.gravity, **client)
        numbers = range(pybullet.getNumJoints(self._id, **client))
        self._links = {pybullet.getJointInfo(self._id, link, **client)[1].decode(): link for link in numbers}
        self._joints = [self._links[f"joint{index}"] for index in range(model.njnt)]
        # PyBullet's dynamics queries go by link.
        self._by_link = np.argsort(self._joints)
        self._by_joint = np.argsort(self._by_link)
        # By default PyBullet damps every link and holds every joint with a velocity motor.
        pybullet.changeDynamics(self._id, -1, linearDamping=0, angularDamping=0, **client)
        self._drive(pybullet.VELOCITY_CONTROL, [0.0] * model.njnt)
        for first, second in combinations(sorted(solid), 2):
            links = self._links[f"geom{first}"], self._links[f"geom{second}"]
            pybullet.setCollisionFilterPair(self._id, self._id, *links, (first, second) in pairs, **client)
        for geom in solid:  # PyBullet multiplies the two surfaces' friction.
            friction = np.sqrt(model.geom_friction[geom, 0]) * (model.geom_condim[geom] > 1)
            pybullet.changeDynamics(self._id, self._links[f"geom{geom}"], lateralFriction=friction, **client)

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        states = pybullet.getJointStates(self._id, self._joints, **self.client)
        position, speed = np.array([state[:2] for state in states]).T
        return position + self._model.qpos0, speed

    def place(self, qpos: np.ndarray) -> None:
        for joint, position in zip(self._joints, qpos - self._model.qpos0):
            pybullet.resetJointState(self._id, joint, position, 0, **self.client)

    def damp(self, damping: np.ndarray) -> None:
        for joint, value in zip(self._joints, damping):
            pybullet.changeDynamics(self._id, joint, jointDamping=value, **self.client)

    def step(self, forces: list[float]) -> None:
        self._drive(pybullet.TORQUE_CONTROL, forces)
        pybullet.stepSimulation(**self.client)

    def dynamics(self, qpos: np.ndarray, qvel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mass matrix, and the forces that would leave every speed as it is."""
        order, position, still = self._by_joint, self._position(qpos), [0.0] * len(qpos)
        mass = np.array(pybullet.calculateMassMatrix(self._id, position, **self.client))
        speed = qvel[self._by_link].tolist()
        bias = np.array(pybullet.calculateInverseDynamics(self._id, position, speed, still, **self.client))
        return mass[order][:, order], bias[order]

    def weight(self, body: int, qpos: np.ndarray) -> np.ndarray:
        """The forces that one body's weight puts on the joints."""
        model, still = self._model, [0.0] * len(qpos)
        link, centre = self._links[f"body{body}"], np.zeros(3)
        # PyBullet wants the point from the link's origin, but along its axes of inertia.
        mujoco.mju_rotVecQuat(centre, model.body_ipos[body], model.body_iquat[body] * [1, -1, -1, -1])
        moves, _ = pybullet.calculateJacobian(
            self._id, link, centre.tolist(), self._position(qpos), still, still, **self.client
        )
        return (model.body_mass[body] * model.opt.gravity @ moves)[self._by_joint]

    def close(self) -> None:
        if self.client:
            pybullet.disconnect(self.client.pop("physicsClientId"))

    def _position(self, qpos: np.ndarray) -> list[float]:
        return (qpos - self._model.qpos0)[self._by_link].tolist()

    def _drive(self, mode: int, forces: list[float]) -> None:
        pybullet.setJointMotorControlArray(self._id, self._joints, mode, forces=forces, **self.client)


def _touching_pairs(model: mujoco.MjModel) -> set[tuple[int, int]]:
    """The geoms between which MuJoCo looks for contact, the lower number first."""
    if model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT):
        return set()
    body = model.geom_bodyid
    weld = model.body_weldid[body]
    parent = model.body_weldid[model.body_parentid[weld]]
    touch = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    apart = (weld[:, None] == weld) | ((parent[:, None] == weld) & (weld != 0))
    apart |= np.isin((body[:, None] << 16) + body, model.exclude_signature)
    touch = (touch | touch.T) & ~(apart | apart.T)
    touch[model.pair_geom1, model.pair_geom2] = touch[model.pair_geom2, model.pair_geom1] = True
    return {(first, second) for first, second in np.argwhere(np.triu(touch)).tolist()}


def _refuse_what_would_be_lost(model: mujoco.MjModel) -> None:
    lost = {
        "tendons": model.ntendon,
        "equality constraints": model.neq,
        "air or water": model.opt.density or model.opt.viscosity,
    }
    if names := [name for name, present in lost.items() if present]:
        raise UserError(
            f"The PyBullet rig cannot reproduce this model's {', '.join(names)}. Use --sim mujoco."
        )
