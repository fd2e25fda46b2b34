"""Compiles a task's model, as it is or with its parameters changed."""

import math
from collections.abc import Mapping

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.tasks.camera import PLACED_CAMERA, add_camera, make_pinhole
from acci_train.tasks.factors import Factor
from acci_train.tasks.model_files import ModelFiles
from acci_train.tasks.parameters import Parameter
from acci_train.tasks.settings import CameraPose

# What decides a picture, besides the joints' positions, and where the sites are.
_SHAPE = "geom_size", "geom_aabb", "geom_pos", "geom_quat", "body_pos", "body_quat", "jnt_pos", "site_pos"


class Blueprint:
    def __init__(
        self,
        files: ModelFiles,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        camera: CameraPose | None = None,
    ) -> None:
        """`ranges` overrule the joints', and `camera` joins the model's."""
        self.files, self._ranges, self._camera = files, ranges or {}, camera
        self.parameters: dict[str, Parameter] = {}
        self._slopes: dict[str, tuple[float, dict[str, np.ndarray]]] = {}
        self.model = self.compile({})

    def factor(self, name: str) -> Factor | None:
        """The parameter of that name, if there is one. `compile` and `reshape` take it from then on."""
        spec, model = self.spec(), self.model
        if not (parameter := Parameter.find(name, spec)):
            return None
        if math.isnan(nominal := parameter.read(spec, model)):
            raise UserError(f"{name} is not set in the model, so it has no nominal value. Set it there.")
        self.parameters[name] = parameter
        step = 1e-3 * (abs(nominal) or 1)
        nudged = self.compile({name: nominal + step})
        changes = {array: getattr(nudged, array) - getattr(model, array) for array in _SHAPE}
        slopes = {array: change / step for array, change in changes.items() if (np.abs(change) > 1e-12).any()}
        self._slopes[name] = nominal, slopes
        visible = bool(slopes.keys() - {"site_pos"})
        return Factor(name, parameter.unit(model), (nominal,), parameter.possible, visible=visible)

    def compile(self, values: Mapping[str, float], drawable: bool = True) -> mujoco.MjModel:
        """A new model. One that need not be `drawable` leaves out the assets, which take much memory."""
        try:
            spec = self.spec()
            for name, value in values.items():
                self.parameters[name].write(spec, self.model, value)
            spec.compiler.discardvisual = not drawable and bool(spec.meshes or spec.textures)
            model = spec.compile()
        except ValueError as error:
            changed = "".join(f" with {name} at {value:g}" for name, value in values.items())
            raise UserError(f"MuJoCo cannot load the model{changed}: {error}") from None
        if self._camera:
            make_pinhole(model, model.camera(PLACED_CAMERA).id, self._camera.fovy_deg)
        for name, value in values.items():
            self.parameters[name].weigh(model, value)
        for joint in map(model.joint, range(model.njnt)):
            if joint.name in self._ranges:
                joint.range, joint.limited = self._ranges[joint.name], 1
        return model

    def reshape(self, model: mujoco.MjModel, values: Mapping[str, float]) -> None:
        """Give a copy of the model the shape that `compile` would, to first order and far sooner."""
        for array in {array for _, slopes in self._slopes.values() for array in slopes}:
            getattr(model, array)[:] = getattr(self.model, array)
        for name, value in values.items():
            nominal, slopes = self._slopes[name]
            for array, slope in slopes.items():
                getattr(model, array)[:] += (value - nominal) * slope
        if values:  # MuJoCo skips the frames that were the same when it compiled.
            model.geom_sameframe[:] = model.site_sameframe[:] = 0

    def spec(self) -> mujoco.MjSpec:
        """A new one, in which everything has a name."""
        spec = self.files.spec()
        _name_everything(spec)
        if self._camera:
            add_camera(spec, self._camera)
        return spec


def _name_everything(spec: mujoco.MjSpec) -> None:
    """An unnamed geom, site or joint takes its body's name, and an actuator its joint's. Repeats count up."""
    kinds = {"body": spec.bodies, "geom": spec.geoms, "site": spec.sites, "joint": spec.joints}
    for kind, elements in (kinds | {"actuator": spec.actuators, "camera": spec.cameras}).items():
        taken = {element.name for element in elements}
        for element in elements:
            if not element.name:
                stem = (
                    element.target if kind == "actuator" else kind if kind == "body" else element.parent.name
                )
                names = (f"{stem}_{count}" if count > 1 else stem for count in range(1, len(taken) + 2))
                element.name = next(name for name in names if name not in taken)
                taken.add(element.name)
