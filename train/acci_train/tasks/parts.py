"""A model's visible parts, each drawn in one colour and found by its two ends."""

from collections import defaultdict
from dataclasses import dataclass

import mujoco
import numpy as np

from acci_deploy.errors import UserError

# The encoder's cost grows with the parts. Past this many, geoms that move together in one colour are one.
FEW_PARTS = 6
_SCENERY = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_HFIELD)
_DEFAULT_RGBA = 0.5, 0.5, 0.5, 1


@dataclass(frozen=True)
class Part:
    name: str
    geoms: tuple[int, ...]
    """The largest first."""
    color: np.ndarray
    axis: int
    """Which axis of the largest geom looks longest from the camera."""
    ends: np.ndarray
    """(2, 3): the ends of that axis in that geom's frame. The encoder learns to find them."""
    pivot: int | None
    """Which end it swings about, if it hangs from a hinge by one."""
    moves: bool

    @property
    def geom(self) -> int:
        return self.geoms[0]

    @property
    def color_factor(self) -> str:
        return f"{self.name}.color"


def visible_geoms(model: mujoco.MjModel, hidden: list[str]) -> list[int]:
    """Floors are left to the backdrop."""
    groups = mujoco.MjvOption().geomgroup
    geoms = [
        geom.id
        for geom in map(model.geom, range(model.ngeom))
        if _rgba(model, geom.id)[3] and groups[geom.group[0].clip(0, len(groups) - 1)]
        if geom.type[0] not in _SCENERY and geom.name not in hidden
    ]
    if not geoms:
        raise UserError("the model has no visible geom.")
    return geoms


def read_parts(model: mujoco.MjModel, geoms: list[int], seen_lengths: np.ndarray) -> list[Part]:
    """`seen_lengths` (all geoms, 3) is the share of each axis that the camera sees, on average."""
    colors = {geom: _rgba(model, geom)[:3].round(6) for geom in geoms}
    groups = defaultdict(list)
    for geom in geoms:
        alike = model.body_weldid[model.geom_bodyid[geom]], *colors[geom]
        groups[alike if len(geoms) > FEW_PARTS else geom].append(geom)
    parts = []
    for group in groups.values():
        geom, *others = sorted(group, key=lambda geom: -model.geom_rbound[geom])
        axis = int((model.geom_aabb[geom, 3:] * seen_lengths[geom]).argmax())
        ends = find_ends(model, geom, axis)
        name, pivot = model.geom(geom).name, _pivot(model, geom, ends)
        parts.append(Part(name, (geom, *others), colors[geom], axis, ends, pivot, is_moving(model, geom)))
    return parts


def is_moving(model: mujoco.MjModel, geom: int) -> bool:
    return bool(model.body_treeid[model.geom_bodyid[geom]] >= 0)


def find_ends(model: mujoco.MjModel, geom: int, axis: int) -> np.ndarray:
    centre, half_sizes = model.geom_aabb[geom].reshape(2, 3)
    along_capsule = axis == 2 and model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_CAPSULE)
    half = np.eye(3)[axis] * (model.geom_size[geom, 1] if along_capsule else half_sizes[axis])
    return centre + np.array([-half, half])


def in_body(model: mujoco.MjModel, geom: int, points: np.ndarray) -> np.ndarray:
    """Points of a geom's frame in its body's."""
    turn = np.zeros(9)
    mujoco.mju_quat2Mat(turn, model.geom_quat[geom])
    return model.geom_pos[geom] + points @ turn.reshape(3, 3).T


def _rgba(model: mujoco.MjModel, geom: int) -> np.ndarray:
    """As MuJoCo would draw it, with a texture reduced to its mean colour."""
    rgba, material = model.geom_rgba[geom].astype(float), model.geom_matid[geom]
    if material < 0:
        return rgba
    if tuple(rgba) == _DEFAULT_RGBA:
        rgba = model.mat_rgba[material].astype(float)
    if (texture := model.mat_texid[material, int(mujoco.mjtTextureRole.mjTEXROLE_RGB)]) >= 0:
        channels = model.tex_nchannel[texture]
        size = channels * model.tex_width[texture] * model.tex_height[texture]
        rgba[:3] *= model.tex_data[model.tex_adr[texture] :][:size].reshape(-1, channels).mean(0)[:3] / 255
    return rgba.clip(0, 1)


def _pivot(model: mujoco.MjModel, geom: int, ends: np.ndarray) -> int | None:
    hinges = model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
    hinges &= model.jnt_bodyid == model.geom_bodyid[geom]
    for anchor, axis in zip(model.jnt_pos[hinges], model.jnt_axis[hinges]):
        radii = np.linalg.norm(np.cross(in_body(model, geom, ends) - anchor, axis), axis=-1)
        if radii.min() < 0.3 * radii.max():
            return int(radii.argmin())
    return None
