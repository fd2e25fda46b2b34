"""The usual mistakes in a task, found in seconds."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from acci_train.authoring.trials import (
    INACCURATE,
    ROLLOUTS,
    STEPS,
    UNSTABLE,
    Rollout,
    label_parts,
    part_areas,
    pixels,
    roll_out,
    sample_rollouts,
    step_errors,
)
from acci_train.rigs import open_rig
from acci_train.tasks import Task
from acci_train.tasks.camera import project
from acci_train.tasks.poses import place_geoms

MANY_PARTS = 8
DARK = 0.12


@dataclass(frozen=True)
class Finding:
    text: str
    is_fault: bool = True
    """A fault would waste the training. Anything else may only weaken it."""


def check_task(task: Task) -> list[Finding]:
    """A check is left out once a fault would only make it repeat that fault."""
    rollouts = sample_rollouts(task)
    findings = [*_check_framing(task), *_check_physics(task, rollouts)]
    if not any(finding.is_fault for finding in findings):
        findings += [*_check_parts(task), *_check_joints_show(task)]
        findings += [*_check_rewards(task, rollouts), *_check_factors(task)]
    return findings


def _check_framing(task: Task) -> Iterator[Finding]:
    camera, rng = task.camera, np.random.default_rng(0)
    moving = [part for part in task.parts if part.moves]
    if not moving:
        yield Finding("No visible part moves. Give the robot's bodies geoms, or take them out of `hidden`.")
        return
    origins, axes = place_geoms(task.model, np.r_[task.draw_start(rng, 8), task.draw_anywhere(rng, 200)])
    ends = np.hstack([origins[:, part.geom, None] + part.ends @ axes[:, part.geom] for part in moving])
    position, rotation = np.array([camera.position]), np.array([camera.rotation])
    seen = project(camera, position, rotation, ends)
    outside = (np.abs(seen).max(-1) > camera.width / 2) | ((ends - position) @ rotation[0, :, 2] <= 0)
    at_start, share = outside[:8].any(), outside[8:].any(1).mean()
    lost = bool(at_start or share > 0.3)
    if lost or share > 0.1:
        names = dict.fromkeys(moving[end // 2].name for end in np.flatnonzero(outside.any(0)))
        when = f"in {share:.0%} of its poses" + (", and where episodes start" if at_start else "")
        yield Finding(
            f"The robot is out of view {when} ({', '.join(names)}). Move the camera back or aim it, or "
            "narrow the joints' `range`.",
            lost,
        )
    if lost:
        return
    span = np.ptp(seen.reshape(-1, 2), axis=0).max()
    area = np.median(part_areas(task)[:, [part.moves for part in task.parts]].sum(1))
    if span < camera.width / 5 or area < 10:
        yield Finding(
            f"The robot is too small: its moving parts cover {area:.0f} pixels, and reach across {span:.0f} "
            f"of {camera.width}. Move the camera closer, narrow its lens, or raise image_size."
        )


def _check_parts(task: Task) -> Iterator[Finding]:
    for part, area in zip(task.parts, np.median(part_areas(task), 0)):
        if area < 6:
            yield Finding(
                f"{part.name} covers only {area:.1f} pixels. Move the camera closer or raise image_size; "
                "if the policy need not see it, list it under `hidden` and remove its colour factor.",
                False,
            )
        elif part.color.max() < DARK:
            yield Finding(
                f"{part.name} is as black as the nominal backdrop. Evaluate with --shift backdrop=1,1,1.",
                False,
            )
    if len(task.parts) > MANY_PARTS:
        yield Finding(f"Each of the {len(task.parts)} parts slows training. List some under `hidden`.", False)


def _check_joints_show(task: Task) -> Iterator[Finding]:
    poses = task.draw_anywhere(np.random.default_rng(0), 8)
    before = label_parts(task, poses)
    for index, joint in enumerate(task.joints):
        (low, high), moved = joint.travel, poses.copy()
        moves = {"moves": 0.3 * (high - low)} | ({"makes half a turn": np.pi} if joint.wraps else {})
        for words, distance in moves.items():
            moved[:, index] = low + (poses[:, index] - low + distance) % (high - low)
            if joint.name not in task.encoders and pixels(label_parts(task, moved) != before).mean() < 3:
                yield Finding(
                    f"The picture hardly changes as {joint.name} {words}. If the policy must know it, move "
                    "the camera, give it a part that shows it, or list it under `encoders`.",
                    False,
                )
                break


def _check_physics(task: Task, rollouts: list[Rollout]) -> Iterator[Finding]:
    errors = step_errors(task, rollouts)
    if (worst := errors.max()) > INACCURATE:
        yield Finding(
            f"The physics is {'unstable' if worst > UNSTABLE else 'inaccurate'} at "
            f"{task.joints[errors.argmax()].name}. Shorten the model's timestep from "
            f'{task.model.opt.timestep:g} s, set integrator="implicitfast", or check its forces and masses.',
            bool(worst > UNSTABLE),
        )


def _check_rewards(task: Task, rollouts: list[Rollout]) -> Iterator[Finding]:
    qpos, qvel, action = (np.concatenate(columns) for columns in zip(*map(astuple, rollouts)))
    scaled = task.to_scaled(action)
    change = scaled - np.roll(scaled, 1, 0)
    visited = task.outcome(qpos, change, qvel, action)
    anywhere = task.outcome(task.draw_anywhere(np.random.default_rng(0), len(qpos)), change, qvel, action)
    if np.ptp(np.r_[task.reward(visited), task.reward(anywhere)]) < 1e-6:
        yield Finding("The reward is constant, so there is nothing to learn. Check its terms and weights.")
        return
    for key in ("reward", "shaping"):
        for number, term in enumerate(getattr(task.settings, key), 1):
            if np.ptp(term.weight * np.r_[term(visited), term(anywhere)]) < 1e-9:
                yield Finding(f"Term {number} of `{key}` ({term.term}) is constant.", False)
    if np.ptp(task.reward(visited).reshape(ROLLOUTS, STEPS), axis=1).max() < 1e-6:
        yield Finding(
            "The reward stays constant under random actions. Check that the robot can change it, and widen "
            "it or add shaping that leads to it.",
            False,
        )
    if (size := np.abs(task.reward(visited)).mean()) > 10:
        yield Finding(f"The reward is about {size:.0f} a step, and learning is tuned for about 1.", False)
    if (chance := task.reward(visited).mean() * task.settings.episode_steps) >= task.settings.solved_return:
        yield Finding(
            f"Random actions return about {chance:.0f}, which passes solved_return. Raise it.", False
        )


def _check_factors(task: Task) -> Iterator[Finding]:
    poses = task.draw_anywhere(np.random.default_rng(0), 4)

    def effect(name: str, value: np.ndarray) -> np.ndarray:
        """In grey levels, or in tenths of a millimetre or milliradian."""
        if not task.factors[name].visible:
            return 1e4 * roll_out(task, STEPS, 0, {name: tuple(value)}).qpos
        frames = []
        with open_rig(task, "mujoco", {"backdrop": (0.3, 0.3, 0.3), name: tuple(value)}) as rig:
            for qpos in poses:
                rig.reset(qpos)
                frames.append(rig.frame())
        return np.array(frames, float)

    for name, factor in task.factors.items():
        if factor.widest and name != "control.delay":
            low, high = factor.bounds(1)
            if np.abs(effect(name, high) - effect(name, low)).max() < 1:
                yield Finding(f"The factor {name} changes nothing. Remove it, or widen its range.")
