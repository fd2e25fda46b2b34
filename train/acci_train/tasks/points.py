"""The named points of a model that rewards can measure between."""

import copy
from collections.abc import Mapping

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest
from acci_train.tasks.blueprint import Blueprint


class Points:
    """A name means a site, or else a body's origin, or else a geom's centre."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint, self._model = blueprint, copy.copy(blueprint.model)
        self._data = mujoco.MjData(model := self._model)
        counts = {model.geom: model.ngeom, model.body: model.nbody, model.site: model.nsite}
        self._names = [element(index).name for element, count in counts.items() for index in range(count)]
        self._indices = {name: index for index, name in enumerate(self._names)}

    def index(self, name: str) -> int:
        if name not in self._indices:
            raise UserError(f"the model has no site, geom or body {name}. {suggest(name, [*self._indices])}")
        return self._indices[name]

    def locate(self, qpos: np.ndarray, parameters: Mapping[str, np.ndarray]) -> np.ndarray:
        """All of them (..., points, 3) in the world, for `qpos` (..., joints) and parameters (...)."""
        model, data = self._model, self._data
        points = np.empty((*qpos.shape[:-1], len(self._names), 3))
        for row in np.ndindex(qpos.shape[:-1]):
            self._blueprint.reshape(model, {name: float(values[row]) for name, values in parameters.items()})
            data.qpos[:] = qpos[row]
            mujoco.mj_kinematics(model, data)
            np.concatenate([data.geom_xpos, data.xpos, data.site_xpos], out=points[row])
        return points
