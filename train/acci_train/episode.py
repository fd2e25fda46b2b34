"""One closed-loop episode on a rig, timed as on a robot: each kept frame is acted on as it arrives."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.pacing import FramePacer
from acci_train.rigs import Rig
from acci_train.sim.stability import CURE, quiet_physics


@dataclass(frozen=True)
class Shot:
    """One frame of the rig's camera."""

    stamp_ns: int
    frame: np.ndarray
    action: np.ndarray | None
    """None for a frame that thinning dropped."""


@dataclass(frozen=True)
class Episode:
    total: float
    """The return, or NaN if it was not scored."""
    clearance: dict[str, float]
    """How near each limited joint came to an end stop, in metres or radians."""


@quiet_physics()
def run_episode(
    act: Callable[[np.ndarray], np.ndarray],
    rig: Rig,
    steps: int | None = None,
    watch: Callable[[Shot], object] | None = None,
    scored: bool = True,
) -> Episode:
    """Run from where the rig stands. `act` turns a frame into an SI action; `watch` sees every frame."""
    task = rig.task
    steps = steps or task.settings.episode_steps
    pacer = FramePacer(task.settings.control_rate_hz)
    in_flight: deque[tuple[int, np.ndarray]] = deque()
    scores: list[float] = []
    path = []
    now_ns = frames = 0
    while len(scores) < steps:
        frame_ns = round(1e9 * frames / rig.camera_rate_hz)
        score_ns = round(1e9 * (len(scores) + 1) / task.settings.control_rate_hz)
        next_ns = min(frame_ns, score_ns, in_flight[0][0] if in_flight else score_ns)
        rig.advance((next_ns - now_ns) / 1e9)
        now_ns = next_ns
        if rig.has_blown_up:
            raise UserError(f"The physics blew up {now_ns / 1e9:.2f} s into an episode. {CURE}")
        path.append(rig.qpos)
        if now_ns == score_ns:
            scores.append(rig.score() if scored else math.nan)
        elif now_ns == frame_ns:
            frames += 1
            frame = rig.frame()
            action = act(frame) if pacer.accept(now_ns) else None
            if action is not None:
                in_flight.append((now_ns + round(1e9 * rig.delay), action))
            if watch:
                watch(Shot(now_ns, frame, action))
        else:
            rig.apply(in_flight.popleft()[1])
    clearance = {
        joint.name: float(min(positions.min() - joint.limits[0], joint.limits[1] - positions.max()))
        for joint, positions in zip(task.joints, np.transpose(path))
        if joint.limits
    }
    return Episode(sum(scores), clearance)
