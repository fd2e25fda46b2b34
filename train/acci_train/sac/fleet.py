"""The simulated robots that gather experience. Each runs an episode under its own draw of the factors."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from acci_train.hardware import upload
from acci_train.randomization import Randomization
from acci_train.recipes.settings import CollectionSettings
from acci_train.sac.buffer import Record
from acci_train.sac.eyes import Eyes
from acci_train.sac.networks import Actor
from acci_train.sim.painter import CLOCK
from acci_train.sim.physics import Physics
from acci_train.sim.scenes import STATE, Scenes, put
from acci_train.tasks import Task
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


class Step(NamedTuple):
    """One control step of every robot."""

    scenes: Scenes
    record: Record
    age: np.ndarray
    """Steps since the episode began."""
    reward: np.ndarray
    continues: np.ndarray
    finished: list[Finished]


class Fleet:
    """Test robots come first, then those that explore with a camera, then the blind ones."""

    def __init__(
        self,
        task: Task,
        slots: Slots,
        randomization: Randomization,
        settings: CollectionSettings,
        eyes: Eyes,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._task, self._slots, self._randomization = task, slots, randomization
        self.settings, self.eyes, self.device = settings, eyes, device
        exploring = settings.robots + settings.blind_robots
        count = settings.test_robots + exploring
        self.physics = Physics(task, count)
        self._is_test = np.arange(count) < settings.test_robots
        tested = task.factors if randomization.settings.widen_by == "returns" else task.unseen_factors
        self._tested_factors = [name for name in tested if name in randomization.widths]
        self._scenes = randomization.draw_scenes(rng, self.physics.qpos.copy())
        self._histories: Record = {}
        self._robots = robots = {
            "step": np.zeros(count, int),
            "length": np.zeros(count, int),
            "on_boundary": np.zeros(count, int),
            "total": np.zeros(count),
            "late_total": np.zeros(count),
            "actions": np.zeros((count, CRITIC_ACTIONS, len(task.actions))),
        }
        self._restart(np.arange(count), rng)
        # Staggered, so that every iteration sees both swing-ups and balancing.
        robots["length"][~self._is_test] = rng.integers(2, settings.episode_steps + 1, exploring)

    @torch.no_grad()
    def sense(self, rng: np.random.Generator) -> tuple[Scenes, Record, Tensor]:
        """What the cameras face now, the columns to store of it, and the actor's observation."""
        robots, age = self._robots, self._robots["step"]
        moment = {STATE: self.physics.pictured(self._scenes, age), CLOCK: self._task.period * age[:, None]}
        scenes = {name: values.copy() for name, values in self._scenes.items()} | moment
        known = {"state": self._true_state(), "last_action": robots["actions"][:, -1]}
        record = {name: upload(values, self.device) for name, values in known.items()}
        record |= self.eyes.look(scenes, age, rng)
        starting = upload(np.flatnonzero(age == 0), self.device)
        for name in self.eyes.needs:
            newest = record[name][:, None]
            past = self._histories.get(name, newest.expand(-1, self.eyes.history, *newest.shape[2:]))
            self._histories[name] = torch.cat([past[:, 1:], newest], 1)
            self._histories[name][starting] = newest[starting]
        return scenes, record, self.eyes.observe(self._histories)

    def step(
        self, actor: Actor, rng: np.random.Generator, at_random: bool = False, guidance: float = 0
    ) -> Step:
        """`guidance` is how much of the true state an exploring robot's belief is given."""
        scenes, record, observation = self.sense(rng)
        noise = rng.standard_normal(record["last_action"].shape) * ~self._is_test[:, None]
        hint = (
            (record["state"], upload(guidance * ~self._is_test[:, None], self.device)) if guidance else None
        )
        record |= actor.decide(observation, upload(noise, self.device), hint)
        if at_random:
            record["action"] = upload(rng.uniform(-1, 1, noise.shape), self.device)
        age = self._robots["step"].copy()
        continues = age < self._robots["length"]
        reward = self._advance(record["action"].cpu().numpy(), continues)
        ended = np.flatnonzero(~continues)
        finished = [self._summarize(row) for row in ended.tolist()]
        if finished:
            self._restart(ended, rng)
        return Step(scenes, record, age, reward, continues, finished)

    def state_dict(self) -> dict[str, Any]:
        trail, histories = self.physics.trail, self._histories
        return {"robots": self._robots, "scenes": self._scenes, "trail": trail, "histories": histories}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._robots, self._scenes, self.physics.trail = state["robots"], state["scenes"], state["trail"]
        self._histories = {name: history.to(self.device) for name, history in state["histories"].items()}

    def _advance(self, action: np.ndarray, counts: np.ndarray) -> np.ndarray:
        robots, task = self._robots, self._task
        change = action - robots["actions"][:, -1]
        robots["actions"] = np.concatenate([robots["actions"][:, 1:], action[:, None]], 1)
        robots["step"] += 1
        self.physics.step(task.to_si(action), self._scenes, robots["step"])
        outcome = self.physics.outcome(action, change)
        reward = task.reward(outcome)
        robots["total"] += counts * reward
        robots["late_total"] += counts * (robots["step"] > robots["length"] // 2) * reward
        return reward + task.shaping(outcome)

    def _true_state(self) -> np.ndarray:
        columns = [
            self._slots.scaled_state(self.physics.qpos),
            self.physics.qvel / self._task.typical_speed,
            self._task.dynamics(self._scenes),
            self._robots["actions"].reshape(len(self._is_test), -1),
        ]
        return np.hstack(columns)

    def _summarize(self, row: int) -> Finished:
        robots = self._robots
        late_mean = robots["late_total"][row] / (robots["length"][row] - robots["length"][row] // 2)
        tested = robots["on_boundary"][row]
        return Finished(
            bool(self._is_test[row]),
            float(robots["total"][row]),
            self._task.success(late_mean),
            self._tested_factors[tested] if tested >= 0 else None,
        )

    def _restart(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        task, robots, randomization, count = self._task, self._robots, self._randomization, len(rows)
        is_test = self._is_test[rows]
        anywhere = ~is_test & (rng.random(count) < self.settings.start_anywhere)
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
        robots["length"][rows] = np.where(is_test, task.settings.episode_steps, self.settings.episode_steps)
        robots["step"][rows] = robots["total"][rows] = robots["late_total"][rows] = 0
