"""A compiled model as URDF, which is the only way to give PyBullet exact inertias."""

import math
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.sim.meshes import mesh_arrays

_NO_TURN = np.array([1.0, 0, 0, 0])
_FLOOR_SIDE, _FLOOR_DEPTH = 100.0, 1.0


def write_urdf(model: mujoco.MjModel, colors: dict[int, np.ndarray], solid: set[int], folder: Path) -> Path:
    """Links and joints are named `body<i>`, `joint<i>` and `geom<i>`, by the model's numbers.

    Geoms with `colors` are drawn, and `solid` ones collide. Each is a link, so that it has its own colour.
    """
    robot = Element("robot", name="task")
    # PyBullet takes its first link for fixed when it sorts out collisions, so that link must be.
    _add_link(robot, "base")
    _add_link(robot, "body0")
    _attach(robot, "base", "body0", np.zeros(3), _NO_TURN)
    for body in map(model.body, range(1, model.nbody)):
        parent, offset, turn = f"body{body.parentid[0]}", body.pos, body.quat
        for index in range(body.jntadr[0], body.jntadr[0] + body.jntnum[0]):
            # MuJoCo anchors a joint anywhere in its body; URDF puts the child's origin on the joint.
            anchor = np.zeros(3)
            mujoco.mju_rotVecQuat(anchor, model.jnt_pos[index], turn)
            _add_link(robot, f"joint{index}")
            _make_movable(_attach(robot, parent, f"joint{index}", offset + anchor, turn), model.joint(index))
            parent, offset, turn = f"joint{index}", -model.jnt_pos[index], _NO_TURN
        _add_link(robot, f"body{body.id}", body)
        _attach(robot, parent, f"body{body.id}", offset, turn)
    for geom in map(model.geom, sorted({*colors, *solid})):
        name, shape = f"geom{geom.id}", _shape(model, geom, folder)
        link = _add_link(robot, name)
        if geom.id in colors:
            visual = SubElement(link, "visual")
            visual.extend(shape)
            SubElement(SubElement(visual, "material", name=name), "color", rgba=_text(*colors[geom.id], 1))
        else:  # PyBullet would draw the collision shape.
            SubElement(SubElement(SubElement(link, "visual"), "geometry"), "sphere", radius="1e-7")
        if geom.id in solid:
            SubElement(link, "collision").extend(shape)
        _attach(robot, f"body{geom.bodyid[0]}", name, geom.pos, geom.quat)
    indent(robot)  # PyBullet breaks a long line wherever its buffer ends.
    (path := folder / "task.urdf").write_bytes(tostring(robot))
    return path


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


def _make_movable(element: Element, joint: Any) -> None:
    slides, limited = joint.type[0] == int(mujoco.mjtJoint.mjJNT_SLIDE), joint.limited[0]
    element.set("type", "prismatic" if slides else "revolute" if limited else "continuous")
    SubElement(element, "axis", xyz=_text(*joint.axis))
    if limited:
        low, high = joint.range - joint.qpos0
        SubElement(element, "limit", lower=_text(low), upper=_text(high), effort="0", velocity="1000")


def _shape(model: mujoco.MjModel, geom: Any, folder: Path) -> list[Element]:
    """The origin and geometry of a visual or a collision."""
    kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
    geometry, centre = Element("geometry"), np.zeros(3)
    if kind == "sphere":
        SubElement(geometry, kind, radius=_text(geom.size[0]))
    elif kind in ("capsule", "cylinder"):
        SubElement(geometry, kind, radius=_text(geom.size[0]), length=_text(2 * geom.size[1]))
    elif kind == "box":
        SubElement(geometry, kind, size=_text(*2 * geom.size))
    elif kind == "plane":
        SubElement(geometry, "box", size=_text(_FLOOR_SIDE, _FLOOR_SIDE, _FLOOR_DEPTH))
        centre[2] = -_FLOOR_DEPTH / 2
    elif kind in ("mesh", "ellipsoid"):
        vertices, faces = mesh_arrays(model, geom.dataid[0]) if kind == "mesh" else _ellipsoid(geom.size)
        SubElement(geometry, "mesh", filename=_write_obj(vertices, faces, folder / f"geom{geom.id}.obj").name)
    else:
        raise UserError(f"The PyBullet rig cannot reproduce {geom.name}, a {kind}. Use --sim mujoco.")
    return [_origin(centre, _NO_TURN), geometry]


def _ellipsoid(radii: np.ndarray, rings: int = 12) -> tuple[np.ndarray, np.ndarray]:
    down, around = np.meshgrid(*np.linspace(0, [np.pi, 2 * np.pi], rings + 1).T, indexing="ij")
    unit = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], -1)
    corners = np.arange(down.size).reshape(down.shape)[:-1, :-1].reshape(-1, 1, 1)
    faces = corners + np.array([[0, rings + 1, rings + 2], [0, rings + 2, 1]])
    return radii * unit.reshape(-1, 3), faces.reshape(-1, 3)


def _write_obj(vertices: np.ndarray, faces: np.ndarray, path: Path) -> Path:
    lines = [*(f"v {_text(*vertex)}" for vertex in vertices), *(f"f {a} {b} {c}" for a, b, c in faces + 1)]
    path.write_text("\n".join(lines) + "\n")
    return path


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
