"""Numbers of the model as factors, named like `pole.mass`, `hinge.damping` or `body.tip.pos.z`."""

import math
import re
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.tasks.parts import find_ends, in_body

_KINDS = "body", "joint", "geom", "site", "actuator"
_NAME = re.compile(rf"(?:({'|'.join(_KINDS)})\.)?(.+?)\.([a-z_]{{2,}})(?:\.(\d|[xyz]))?")
_LENGTHS = dict.fromkeys(["length", "size", "pos", "ipos", "fromto"], "m")
_UNITS = _LENGTHS | {"mass": "kg", "density": "kg/m³", "inertia": "kg m²", "gravity": "m/s²"}
_FORCE_UNITS = {  # On a slide, and on a hinge.
    "damping": ("N s/m", "N m s/rad"),
    "stiffness": ("N/m", "N m/rad"),
    "kp": ("N/m", "N m/rad"),
    "frictionloss": ("N", "N m"),
    "armature": ("kg", "kg m²"),
}
_FIRST_BY_DEFAULT = "damping", "stiffness", "gear", "friction", "size"
_NEVER_ZERO = "mass", "length", "size", "density", "inertia", "kp"
_COMPOUND = {("body", "mass"), ("geom", "length"), ("actuator", "kp")}


@dataclass(frozen=True)
class Parameter:
    kind: str
    owner: str
    attribute: str
    index: int | None

    @classmethod
    def find(cls, name: str, spec: mujoco.MjSpec) -> "Parameter | None":
        """Without a kind in front, the first kind of element that has the name and the attribute."""
        if not (match := _NAME.fullmatch(name)):
            return None
        kind, owner, attribute, index = match.groups()
        for candidate in [kind] if kind else ["option"] if owner == "option" else _KINDS:
            element = _element(spec, candidate, owner)
            if element is not None and (candidate, attribute) in _COMPOUND and index is None:
                return cls(candidate, owner, attribute, None)
            value = getattr(element, attribute, None)
            if isinstance(value, float) and index is None:
                return cls(candidate, owner, attribute, None)
            if isinstance(value, np.ndarray) and attribute != "rgba":
                place = "xyz".index(index) if index and index in "xyz" else int(index or 0)
                if place >= len(value) or (index is None and attribute not in _FIRST_BY_DEFAULT):
                    whole = f"{owner}.{attribute}"
                    raise UserError(f"{whole} has {len(value)} numbers. Name one, as in {whole}.0.")
                return cls(candidate, owner, attribute, place)
        return None

    @property
    def possible(self) -> tuple[float, float]:
        unsigned = self.attribute in (*_FORCE_UNITS, "friction")
        return 1e-9 if self.attribute in _NEVER_ZERO else 0 if unsigned else -math.inf, math.inf

    def unit(self, model: mujoco.MjModel) -> str:
        if self.attribute not in _FORCE_UNITS or self.kind not in ("joint", "actuator"):
            return _UNITS.get(self.attribute, "model units")
        joint = self.owner if self.kind == "joint" else model.actuator(self.owner).trnid[0]
        return _FORCE_UNITS[self.attribute][
            int(model.joint(joint).type[0] == int(mujoco.mjtJoint.mjJNT_HINGE))
        ]

    def read(self, spec: mujoco.MjSpec, model: mujoco.MjModel) -> float:
        element = _element(spec, self.kind, self.owner)
        match self.kind, self.attribute:
            case "body", "mass":
                return float(model.body(self.owner).mass[0])
            case "geom", "length":
                return float(np.linalg.norm(np.subtract(*_long_axis(model, self.owner)[1])))
            case "actuator", "kp":
                return float(element.gainprm[0])
        value = getattr(element, self.attribute)
        return float(value if self.index is None else value[self.index])

    def write(self, spec: mujoco.MjSpec, model: mujoco.MjModel, value: float) -> None:
        """`model` is the nominal one. A body's mass waits for `weigh`, as it may come from its geoms."""
        element = _element(spec, self.kind, self.owner)
        match self.kind, self.attribute:
            case "body", "mass":
                pass
            case "geom", "length":
                _stretch(element, model, value)
            case "actuator", "kp":
                element.gainprm[0], element.biasprm[1] = value, -value
            case _ if self.index is None:
                setattr(element, self.attribute, value)
            case _:
                getattr(element, self.attribute)[self.index] = value

    def weigh(self, model: mujoco.MjModel, value: float) -> None:
        """Give a body of a newly compiled model its mass, and inertia in proportion."""
        if (self.kind, self.attribute) == ("body", "mass"):
            body = model.body(self.owner)
            body.inertia *= value / (body.mass[0] or value)
            body.mass = value
            mujoco.mj_setConst(model, mujoco.MjData(model))


def _element(spec: mujoco.MjSpec, kind: str, name: str) -> Any:
    return spec.option if kind == "option" else getattr(spec, kind)(name)


def _long_axis(model: mujoco.MjModel, name: str) -> tuple[int, np.ndarray]:
    """Which of a geom's axes is its length, and that axis's ends in its body, the nearer first."""
    geom = model.geom(name)
    shape = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
    if shape not in ("capsule", "cylinder", "box", "ellipsoid"):
        raise UserError(f"{name} is a {shape}, which has no length to change.")
    axis = int(geom.size.argmax()) if geom.size[2] else 2
    ends = in_body(model, geom.id, find_ends(model, geom.id, axis))
    anchor = model.jnt_pos[model.jnt_bodyid == geom.bodyid[0]][:1].sum(0)
    return axis, ends[np.linalg.norm(ends - anchor, axis=1).argsort()]


def _stretch(geom: Any, model: mujoco.MjModel, length: float) -> None:
    """Move the end that is further from the body's joint, and whatever sits on its last quarter."""
    compiled = model.geom(geom.name)
    axis, (near, far) = _long_axis(model, geom.name)
    span, body = far - near, geom.parent
    move = span * (length / np.linalg.norm(span) - 1)
    if any(element.frame for element in (*body.geoms, *body.sites, *body.bodies)):
        raise UserError(f"{geom.name}.length cannot change inside a <frame>. Name a size or a pos instead.")
    for kind, elements in (("geom", body.geoms), ("site", body.sites), ("body", body.bodies)):
        for element in elements:
            if kind == "geom" and element.name == geom.name:
                continue
            if (getattr(model, kind)(element.name).pos - near) @ span > 0.75 * span @ span:
                if kind != "body" and not np.isnan(element.fromto[0]):
                    element.fromto += np.tile(move, 2)
                else:
                    element.pos += move
    size = compiled.size.copy()
    size[axis if size[2] else 1] = length / 2
    geom.fromto[0], geom.alt.type = np.nan, mujoco.mjtOrientation.mjORIENTATION_QUAT
    geom.size, geom.pos, geom.quat = size, compiled.pos + move / 2, compiled.quat
