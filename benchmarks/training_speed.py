"""The training rows of speed.py, each timed beside Stable-Baselines3.

python benchmarks/training_speed.py FOLDER [whole_run] [time_to_200] [scaling]

Runs are kept in FOLDER. Nothing else should use the machine meanwhile.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

ROBOT_ACCI = Path(sys.executable).with_name("robot-acci")
UPDATES, TIMED_UPDATES = 600, 20
TARGET, MOST_STEPS, STEPS_BETWEEN_TESTS = 200, 60_000, 1000


class Row(NamedTuple):
    ours_seconds: float
    peer_seconds: float
    method: str


def whole_run(folder: Path) -> Row:
    """The default command against 600 updates from pixels."""
    ours = _train(folder / "default")
    each = _in_own_process("pixel_update_seconds")
    method = f"Whole process, seed 0. The peer's update took {each:.2f} s, the median of {TIMED_UPDATES}."
    return Row(ours, UPDATES * each, method)


def time_to_200(folder: Path) -> Row:
    """A bundle that returns 200 from pixels, against the first policy that does from the true state."""
    run = folder / "quick"
    ours = _train(run, "--recipe", "acci-quick")
    command = [ROBOT_ACCI, "eval", run / "bundle", "--suite", "plain", "--episodes", "3", "--json"]
    reached = json.loads(subprocess.check_output(command))["mean_return"]
    seconds, steps = _in_own_process("state_seconds_to_target")
    method = (
        f"Whole process with export, seed 0; the bundle returns {reached:.0f} on PyBullet's `plain` suite. "
        f"The peer stopped after {steps:,} steps; its imports and tests are not counted."
    )
    return Row(ours if reached >= TARGET else float("inf"), seconds, method)


def scaling(folder: Path) -> dict[int, float]:
    """Seconds an iteration of the default recipe, on one core and on two."""
    return {cores: _in_own_process("iteration_seconds", cores) for cores in (1, 2)}


def iteration_seconds():
    import torch

    from acci_train.recipes import load_recipe
    from acci_train.tasks import load_task
    from acci_train.trainer import Trainer

    recipe = load_recipe(changes=["schedule.warmup_iterations=0", "randomization.start_width=1"])
    reports = Trainer(load_task("cartpole"), recipe, 0, torch.device("cpu")).iterate()
    next(reports)
    return median(_seconds(next, reports) for _ in range(3))


def pixel_update_seconds():
    import gymnasium
    import torch
    from gymnasium.wrappers import FrameStackObservation, ReshapeObservation, TransformObservation
    from stable_baselines3 import SAC

    torch.set_num_threads(2)
    frames = gymnasium.make("acci_train.environments:acci/cartpole-v0")
    planes = gymnasium.spaces.Box(0, 255, (3, 64, 64), "uint8")
    frames = TransformObservation(frames, lambda frame: frame.transpose(2, 0, 1), planes)
    stacks = ReshapeObservation(FrameStackObservation(frames, 3), (9, 64, 64))
    # Only the buffer departs from the defaults: a million stacks would take 74 GB.
    model = SAC("CnnPolicy", stacks, buffer_size=1000, device="cpu", seed=0).learn(102)
    return median(_seconds(model.train, 1, model.batch_size) for _ in range(TIMED_UPDATES))


def state_seconds_to_target():
    import gymnasium
    import torch
    from stable_baselines3 import SAC
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)  # Its networks are too small to gain from a second.
    name = "acci_train.environments:acci/cartpole-state-v0"
    model, test, seconds = (
        SAC("MlpPolicy", gymnasium.make(name), device="cpu", seed=0),
        gymnasium.make(name),
        0,
    )
    test.reset(seed=0)
    while model.num_timesteps < MOST_STEPS:
        seconds += _seconds(model.learn, STEPS_BETWEEN_TESTS, reset_num_timesteps=False)
        if fmean(evaluate_policy(model, test, 3, return_episode_rewards=True, warn=False)[0]) >= TARGET:
            break
    return seconds, model.num_timesteps


def _train(run, *options):
    command = [*_pinned(2), ROBOT_ACCI, "train", "--device", "cpu", "--out", run, *options]
    return _seconds(subprocess.run, command, check=True, stdout=sys.stderr)


def _in_own_process(function, cores=2):
    """So that its threads are its own."""
    code = f"import json, {Path(__file__).stem} as timed; print(json.dumps(timed.{function}()))"
    command = [*_pinned(cores), sys.executable, "-c", code]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))


def _pinned(cores):
    return ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]


def _seconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


if __name__ == "__main__":
    rows = {row.__name__: row for row in (whole_run, time_to_200, scaling)}
    for name in sys.argv[2:] or rows:
        print(name, rows[name](Path(sys.argv[1]).absolute()), flush=True)
