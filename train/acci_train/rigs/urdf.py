"""A task's model as URDF, which is the only way to give PyBullet exact inertias."""

import math
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.tasks import Task

_NO_TURN = np.array([1.0, 0, 0, 0])


def to_urdf(task: Task, colors: np.ndarray) -> bytes:
    """Joint `joint<i>` is `task.joints[i]`. Each part is a link of its own, so that it has its own colour."""
    model = task.model
    _refuse_what_would_be_lost(model)
    robot = Element("robot", name="task")
    _add_link(robot, "body0")
    for body in map(model.body, range(1, model.nbody)):
        parent, offset, turn = f"body{body.parentid[0]}", body.pos, body.quat
        for index in range(body.jntadr[0], body.jntadr[0] + body.jntnum[0]):
            # MuJoCo anchors a joint anywhere in its body; URDF puts the child's origin on the joint.
            anchor = np.zeros(3)
            mujoco.mju_rotVecQuat(anchor, model.jnt_pos[index], turn)
            _add_link(robot, f"joint{index}")
            _make_movable(_attach(robot, parent, f"joint{index}", offset + anchor, turn), task, index)
            parent, offset, turn = f"joint{index}", -model.jnt_pos[index], _NO_TURN
        _add_link(robot, f"body{body.id}", body)
        _attach(robot, parent, f"body{body.id}", offset, turn)
    for part, color in zip(task.parts, colors):
        geom, name = model.geom(part.geom), f"geom{part.geom}"
        visual = SubElement(_add_link(robot, name), "visual")
        SubElement(visual, "geometry").append(_shape(geom, part.name))
        SubElement(SubElement(visual, "material", name=name), "color", rgba=_text(*color, 1))
        _attach(robot, f"body{geom.bodyid[0]}", name, geom.pos, geom.quat)
    return tostring(robot)


def _refuse_what_would_be_lost(model: mujoco.MjModel) -> None:
    can_touch = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    can_touch &= model.geom_bodyid[:, None] != model.geom_bodyid
    lost = {
        "contacts": can_touch.any() and not model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT),
        "tendons": model.ntendon,
        "equality constraints": model.neq,
        "joint springs": model.jnt_stiffness.any(),
        "armature": model.dof_armature.any(),
        "friction loss": model.dof_frictionloss.any(),
        "joint reference positions": model.qpos0.any(),
        "force limits": model.actuator_forcelimited.any(),
    }
    if names := [name for name, present in lost.items() if present]:
        raise UserError(
            f"The PyBullet rig cannot reproduce this model's {', '.join(names)}. Use --sim mujoco."
        )


def _add_link(robot: Element, name: str, body: Any = None) -> Element:
    link = SubElement(robot, "link", name=name)
    inertial = SubElement(link, "inertial")
    mass, (xx, yy, zz) = (body.mass[0], body.inertia) if body else (0, (0, 0, 0))
    if body:
        inertial.append(_origin(body.ipos, body.iquat))
    SubElement(inertial, "mass", value=_text(mass))
    SubElement(inertial, "inertia", ixx=_text(xx), iyy=_text(yy), izz=_text(zz), ixy="0", ixz="0", iyz="0")
    return link


def _attach(robot: Element, parent: str, child: str, offset: np.ndarray, turn: np.ndarray) -> Element:
    joint = SubElement(robot, "joint", name=child, type="fixed")
    joint.extend([Element("parent", link=parent), Element("child", link=child), _origin(offset, turn)])
    return joint


def _make_movable(element: Element, task: Task, index: int) -> None:
    joint = task.joints[index]
    element.set("type", "prismatic" if joint.unit == "m" else "revolute" if joint.limits else "continuous")
    SubElement(element, "axis", xyz=_text(*task.model.jnt_axis[index]))
    SubElement(element, "dynamics", damping=_text(task.model.dof_damping[index]))
    if joint.limits:
        low, high = joint.limits
        SubElement(element, "limit", lower=_text(low), upper=_text(high), effort="0", velocity="1000")


def _shape(geom: Any, name: str) -> Element:
    kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
    if kind == "sphere":
        return Element(kind, radius=_text(geom.size[0]))
    if kind in ("capsule", "cylinder"):
        return Element(kind, radius=_text(geom.size[0]), length=_text(2 * geom.size[1]))
    if kind == "box":
        return Element(kind, size=_text(*2 * geom.size))
    raise UserError(f"The PyBullet rig cannot draw {name}, a {kind}. Use --sim mujoco.")


def _origin(offset: np.ndarray, turn: np.ndarray) -> Element:
    m = np.zeros((3, 3))
    mujoco.mju_quat2Mat(m.reshape(9), turn)
    # Roll is solved after yaw, so that it stays right at a pitch of 90 degrees, where yaw is arbitrary.
    yaw = math.atan2(m[1, 0], m[0, 0])
    cos, sin = math.cos(yaw), math.sin(yaw)
    pitch = math.atan2(-m[2, 0], cos * m[0, 0] + sin * m[1, 0])
    roll = math.atan2(sin * m[0, 2] - cos * m[1, 2], cos * m[1, 1] - sin * m[0, 1])
    return Element("origin", xyz=_text(*offset), rpy=_text(roll, pitch, yaw))


def _text(*numbers: float) -> str:
    return " ".join(repr(float(number)) for number in numbers)
