"""The simulated robots that gather experience. Each runs an episode under its own draw of the factors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from acci_train.randomization import Randomization
from acci_train.recipes.settings import CollectionSettings
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.networks import Actor, actor_input
from acci_train.sim.physics import Physics
from acci_train.sim.scenes import STATE, Scenes, put
from acci_train.tasks import Task
from acci_train.tasks.factors import CONTROL_FACTORS
from acci_train.tasks.rewards import total
from acci_train.vae.slots import Slots

# The critic is told of the actions that a delayed actor has taken but not yet seen the effect of.
CRITIC_ACTIONS = 2


@dataclass(frozen=True)
class Finished:
    """An episode that has ended."""

    is_test: bool
    total: float
    """Its return, without shaping."""
    late_success: float
    """Its mean reward over the second half, as a share of a solving policy's."""
    on_boundary: str | None
    """The factor that was on the edge of its range."""


class Fleet:
    def __init__(
        self,
        task: Task,
        slots: Slots,
        randomization: Randomization,
        settings: CollectionSettings,
        rng: np.random.Generator,
    ) -> None:
        self._task, self._slots, self._randomization, self._settings = task, slots, randomization, settings
        self.count = count = settings.test_robots + settings.robots
        self.physics = Physics(task, count)
        self._is_test = np.arange(count) < settings.test_robots
        self._tested_factors = [name for name in CONTROL_FACTORS if name in randomization.widths]
        self._scenes = randomization.draw_scenes(rng, self.physics.qpos.copy())
        self._robots = robots = {
            "step": np.zeros(count, int),
            "length": np.zeros(count, int),
            "on_boundary": np.zeros(count, int),
            "total": np.zeros(count),
            "late_total": np.zeros(count),
            "poses": np.zeros((count, settings.history, slots.pose.stop), np.float32),
            "actions": np.zeros((count, settings.history, len(task.actions)), np.float32),
        }
        self._restart(np.arange(count), rng)
        # Staggered, so that every iteration sees both swing-ups and balancing.
        robots["length"][~self._is_test] = rng.integers(2, settings.episode_steps + 1, settings.robots)
        self.sizes = self._observation().shape[1], self._true_state().shape[1], len(task.actions)
        """Of the actor's input, the critics' input and the action."""

    def collect(
        self,
        perceive: Callable[[Scenes], np.ndarray],
        actor: Actor,
        buffer: ReplayBuffer,
        rng: np.random.Generator,
    ) -> list[Finished]:
        """One iteration's steps. `perceive` gives the scaled pose slots that the encoder reads in scenes."""
        robots, device = self._robots, buffer.reward.device
        finished: list[Finished] = []
        for _ in range(self._settings.steps):
            pictured = self.physics.pictured(self._scenes, robots["step"])
            seen = perceive(self._scenes | {STATE: pictured})[:, None]
            shifted = np.concatenate([robots["poses"][:, 1:], seen], 1)
            robots["poses"][:] = np.where(robots["step"][:, None, None] == 0, seen, shifted)
            observation, state = self._observation().to(device), self._true_state()

            noise = rng.standard_normal((self.count, self.sizes[2])) * ~self._is_test[:, None]
            with torch.no_grad():
                belief = actor.estimator(observation)
                action, _ = actor.sample(belief, torch.from_numpy(noise).to(belief))
            continues = robots["step"] < robots["length"]
            reward = self._advance(action.cpu().numpy(), continues)
            buffer.add(observation, state, action, torch.from_numpy(reward), torch.from_numpy(continues))
            if len(ended := np.flatnonzero(~continues)):
                finished += map(self._summarize, ended.tolist())
                self._restart(ended, rng)
        return finished

    def state_dict(self) -> dict[str, Any]:
        return {"robots": self._robots, "scenes": self._scenes, "trail": self.physics.trail}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._robots, self._scenes, self.physics.trail = state["robots"], state["scenes"], state["trail"]

    def _advance(self, action: np.ndarray, counts: np.ndarray) -> np.ndarray:
        robots, task = self._robots, self._task
        change = action - robots["actions"][:, -1]
        robots["actions"] = np.concatenate([robots["actions"][:, 1:], action[:, None]], 1)
        robots["step"] += 1
        self.physics.step(task.to_si(action), self._scenes, robots["step"])
        outcome = task.outcome(self.physics.qpos, change)
        reward = total(task.settings.reward, outcome)
        robots["total"] += counts * reward
        robots["late_total"] += counts * (robots["step"] > robots["length"] // 2) * reward
        return reward + total(task.settings.shaping, outcome)

    def _observation(self) -> Tensor:
        poses, actions = (torch.from_numpy(self._robots[name]) for name in ("poses", "actions"))
        return actor_input(poses, actions, self._slots.trust)

    def _true_state(self) -> Tensor:
        columns = [
            self._slots.scaled_state(self.physics.qpos),
            self.physics.qvel / self._task.typical_speed,
            *(self._scenes[name] - self._task.factors[name].nominal for name in CONTROL_FACTORS),
            self._robots["actions"][:, -CRITIC_ACTIONS:].reshape(self.count, -1),
        ]
        return torch.from_numpy(np.hstack(columns)).float()

    def _summarize(self, row: int) -> Finished:
        robots, task = self._robots, self._task.settings
        late_mean = robots["late_total"][row] / (robots["length"][row] - robots["length"][row] // 2)
        tested = robots["on_boundary"][row]
        return Finished(
            bool(self._is_test[row]),
            float(robots["total"][row]),
            float(late_mean * task.episode_steps / task.solved_return),
            self._tested_factors[tested] if tested >= 0 else None,
        )

    def _restart(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        task, robots, randomization, count = self._task, self._robots, self._randomization, len(rows)
        is_test = self._is_test[rows]
        anywhere = ~is_test & (rng.random(count) < self._settings.start_anywhere)
        qpos = np.where(anywhere[:, None], task.draw_anywhere(rng, count), task.draw_start(rng, count))
        scenes = randomization.draw_scenes(rng, qpos)
        tested = rng.integers(max(1, len(self._tested_factors)), size=count)
        inside = is_test | (rng.random(count) >= randomization.settings.boundary_share)
        tested[inside | (not self._tested_factors)] = -1
        for index, name in enumerate(self._tested_factors):
            scenes[name][tested == index] = randomization.draw_on_boundary(name, rng, (tested == index).sum())
        put(self._scenes, rows, scenes)
        self.physics.reset(rows, qpos)
        robots["on_boundary"][rows], robots["actions"][rows] = tested, task.to_scaled(task.safe_action)
        robots["length"][rows] = np.where(is_test, task.settings.episode_steps, self._settings.episode_steps)
        robots["step"][rows] = robots["total"][rows] = robots["late_total"][rows] = 0
