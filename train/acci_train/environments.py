"""Tasks as Gymnasium environments. Importing this module registers them."""

from collections import deque
from pathlib import Path
from typing import Any, Literal

import cv2
import gymnasium
import numpy as np
from gymnasium.spaces import Box

from acci_deploy.errors import UserError
from acci_train.rigs import Shifts, open_rig, parse_shifts
from acci_train.tasks import load_task
from acci_train.tasks.task import built_in_tasks


class TaskEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Actions run from -1 to 1. `info["score"]` is the step's reward without shaping."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        task: str | Path,
        observe: Literal["pixels", "state"] = "pixels",
        shaped: bool = False,
        randomized: bool = False,
        shifts: tuple[str, ...] = (),
        simulator: str = "mujoco",
        render_mode: str | None = None,
    ) -> None:
        if observe not in ("pixels", "state"):
            raise UserError(f"observe is pixels or state, not {observe}.")
        self.task = load_task(task, run_code=True)
        self.metadata = self.metadata | {"render_fps": self.task.settings.control_rate_hz}
        self.render_mode = render_mode
        self._observe, self._shaped, self._randomized = observe, shaped, randomized
        self._simulator, self._shifts = simulator, parse_shifts(list(shifts), self.task)
        self._rig = open_rig(self.task, simulator, self._shifts)
        self._frame: np.ndarray | None = None
        self.action_space = Box(-1, 1, (len(self.task.actions),), np.float32)
        if observe == "pixels":
            self.observation_space = Box(0, 255, self._observation().shape, np.uint8)
        else:
            largest = float(np.finfo(np.float32).max)
            self.observation_space = Box(-largest, largest, self._observation().shape, np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        shifts = (self._draw_factors() if self._randomized else {}) | self._shifts
        self._rig.close()
        self._rig = open_rig(self.task, self._simulator, shifts, seed=int(self.np_random.integers(2**32)))
        self._steps, self._frame = 0, None
        self._in_flight: deque[np.ndarray] = deque()
        return self._observation(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        rig, task = self._rig, self.task
        late_steps, late_share = divmod(rig.delay / task.period, 1)
        self._in_flight.append(task.to_si(np.asarray(action, float)))
        rig.advance(late_share * task.period)
        if len(self._in_flight) > late_steps:
            rig.apply(self._in_flight.popleft())
        rig.advance((1 - late_share) * task.period)
        self._steps, self._frame = self._steps + 1, None
        score = rig.score()
        reward = score + float(task.shaping(rig.outcome())) if self._shaped else score
        truncated = self._steps >= task.settings.episode_steps
        return self._observation(), reward, False, truncated, {"score": score}

    def render(self) -> Any:
        return self._camera_frame() if self.render_mode else None

    def close(self) -> None:
        self._rig.close()

    def _camera_frame(self) -> np.ndarray:
        """Drawn once a step, so that watching an episode does not change its noise."""
        if self._frame is None:
            self._frame = self._rig.frame()
        return self._frame

    def _observation(self) -> np.ndarray:
        task, rig = self.task, self._rig
        if self._observe == "pixels":
            size = task.camera.width, task.camera.height
            return cv2.resize(self._camera_frame(), size, interpolation=cv2.INTER_AREA)
        positions = [joint.scaled(position) for joint, position in zip(task.joints, rig.qpos)]
        return np.concatenate([*positions, rig.qvel / task.typical_speed], dtype=np.float32)

    def _draw_factors(self) -> Shifts:
        factors = self.task.factors.items()
        return {name: tuple(self.np_random.uniform(*factor.bounds(1))) for name, factor in factors}


_ENTRY_POINT = f"{__name__}:{TaskEnv.__name__}"
gymnasium.register("acci/task-v0", _ENTRY_POINT)
for _name in built_in_tasks():
    gymnasium.register(f"acci/{_name}-v0", _ENTRY_POINT, kwargs={"task": _name})
    gymnasium.register(f"acci/{_name}-state-v0", _ENTRY_POINT, kwargs={"task": _name, "observe": "state"})
