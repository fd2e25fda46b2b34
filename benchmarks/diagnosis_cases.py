"""Draws PyBullet rigs on which a bundle fails for a known cause, or does well, and records them."""

import numpy as np

from acci_train.evaluation.running import drive
from acci_train.evaluation.suites import hard, plain
from acci_train.record import record
from acci_train.rigs import open_rig
from acci_train.tasks.camera import scale_to_scene
from acci_train.tasks.factors import CAMERA_FACTORS, CLUTTER

SIZES = [(128, 128), (224, 168), (160, 120), (320, 240)]
FAILING, SOUND = 0.85, 0.9


def ladders(task):
    """For each factor, its shifts at a severity from 0 (about the trained edge) to 1, on either side."""

    def camera(name):
        low, high = task.factors[name].widest
        return lambda severity, side: {name: ((1 + 3 * severity) * (high if side else low),)}

    def between(name, first, last):
        return lambda severity, side: {name: (first[side] * (last[side] / first[side]) ** severity,)}

    def fading(part):
        return lambda severity, side: {part.color_factor: tuple(part.color * 0.04 * (1 - severity))}

    def camouflage(severity, side):
        part = task.parts[-1 - side]
        return {"backdrop": tuple(part.color * (0.4 + 0.4 * severity))}

    def dimming(severity, side):
        # Darkness harms through the little noise that every camera has.
        return {"light": (0.3 * 0.1**severity,), "sensor.noise": (4,)}

    return {
        **{name: camera(name) for name in CAMERA_FACTORS},
        **{part.color_factor: fading(part) for part in task.parts},
        "backdrop": camouflage,
        "light": dimming,
        "sensor.noise": between("sensor.noise", (30, 30), (200, 200)),
        "sensor.blur": between("sensor.blur", (1.3, 1.3), (4.4, 4.4)),
        "control.delay": lambda severity, side: {"control.delay": (2 + round(4 * severity),)},
        "motor.gain": between("motor.gain", (0.6, 1.6), (0.15, 5)),
    }


def harmless(task, causes, rng):
    """Two or three shifts from inside the trained range that leave the causes alone."""
    sizes = scale_to_scene(task.camera, (0.12, 0.12, 0.25, 4))
    pool = {name: (rng.choice([-1, 1]) * rng.uniform(0.5, 1) * size,) for name, size in sizes.items()}
    pool |= {"light": (rng.uniform(0.5, 0.8),), "sensor.noise": (rng.uniform(3, 9),), "sensor.blur": (0.7,)}
    pool |= {"control.delay": (1,), "motor.gain": (0.85,), "camera.rate": (30,)}
    if not any(name == "backdrop" or name.endswith(".color") for name in causes):
        pool |= {rng.choice(task.parts).color_factor: tuple(rng.uniform(0.3, 1, 3))}
        pool |= {CLUTTER: (1,)} if rng.random() < 0.4 else {"backdrop": tuple(rng.uniform(0, 0.4, 3))}
    names = [name for name in pool if name not in causes]
    return {str(name): pool[name] for name in rng.choice(names, rng.integers(2, 4), replace=False)}


class Cases:
    def __init__(self, policy, task):
        self._policy, self._task, self.ladders = policy, task, ladders(task)
        self.nominal = self._try({}, 0)

    def failing(self, causes, severity, index, rng, bag):
        """Climbs from `severity` until the policy fails. None if it never does."""
        while self._try(mix := harmless(self._task, causes, rng), index) < SOUND * self.nominal:
            pass
        ladders = [self._failures(cause, severity, mix, index, rng.integers(2)) for cause in causes]
        for faults in zip(*ladders):
            shifts = mix | {name: value for fault in faults for name, value in fault.items()}
            if (total := self._record(shifts, index, bag)) < FAILING * self.nominal:
                return {"causes": causes, "shifts": shifts, "return": total}
        return None

    def sound(self, index, rng, bag):
        """The `plain` and `hard` suites in turn. An episode that loses a tenth is drawn again."""
        suites = [*hard(self._task).values(), *plain(self._task).values()]
        for attempt in range(8):
            shifts = suites[index % len(suites)](rng)
            total = self._record(shifts, index + 100 * attempt, bag)
            if total >= SOUND * self.nominal:
                return {"causes": [], "shifts": shifts, "return": total}
        return None

    def _failures(self, cause, severity, mix, index, first_side):
        """The shifts of this cause, from `severity` up, that fail beside the harmless `mix`."""
        rungs = np.unique(np.r_[np.arange(severity, 1, 0.15), 1])
        shifts = [self.ladders[cause](rung, side) for side in (first_side, 1 - first_side) for rung in rungs]
        for count, shift in enumerate(shifts):
            if shift not in shifts[:count] and self._try(mix | shift, index) < FAILING * self.nominal:
                yield shift

    def _try(self, shifts, index):
        with open_rig(self._task, "pybullet", shifts, seed=index) as rig:
            self._policy.use_camera(None)
            return drive(self._policy, rig).total

    def _record(self, shifts, index, bag):
        size = SIZES[index % len(SIZES)]
        with open_rig(self._task, "pybullet", shifts, size, seed=index) as rig:
            return record(self._policy, rig, bag, overwrite=True).total
