"""Each factor's value on the recorded robot, read off the fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from acci_deploy.manifest import Manifest
from acci_train.diagnosis.blunders import COVERED, MIRRORED, RATE, SWAPPED
from acci_train.diagnosis.fit.paint import SHADING, split_light
from acci_train.diagnosis.fit.robot import Fit
from acci_train.diagnosis.footage import Footage
from acci_train.diagnosis.stage import smooth
from acci_train.diagnosis.twin import BINNING, LAMP, MEAN_SHADING, Conditions, usual_conditions
from acci_train.tasks import Task
from acci_train.tasks.factors import CAMERA_FACTORS, CLUTTER, CONTROL_FACTORS, MOTION, MOTION_AREA

COLOR_DOUBT = 0.16
# The policy was trained on cameras from its own rate to twice that, and faster ones are thinned more evenly.
SLOWEST_CAMERA, FASTEST_CAMERA = 0.95, 40


@dataclass(frozen=True)
class Measurement:
    name: str
    unit: str
    value: Any
    """A number, a colour, True for a blunder, or None where the recording cannot show it."""
    uncertainty: float | None
    usual: Any
    trained: tuple[float, float] | None
    differs: bool
    """From the usual, by more than its uncertainty."""
    note: str = ""
    same_as: tuple[str, ...] = ()
    """Other causes that would give the same recording."""

    @property
    def excess(self) -> float:
        """How far it lies from the usual, where 1 is the edge of the trained range."""
        if not self.differs or self.unit == "rgb":
            return 0
        if self.trained is None:
            return 10
        edge = self.trained[self.value > self.usual]
        return min(10, abs(self.value - self.usual) / (abs(edge - self.usual) + 1e-9))


class Survey:
    """The measurements, and the same as conditions for the twin."""

    def __init__(self, task: Task, manifest: Manifest, footage: Footage, fit: Fit) -> None:
        self._task, self._fit = task, fit
        self._trained = {factor.name: (min(factor.low), max(factor.high)) for factor in manifest.factors}
        self.measurements: dict[str, Measurement] = {}
        scene, layers = fit.picture.scene, fit.layers
        shading = float(layers[..., :-1].sum() / (layers[..., -1].sum() + 1e-9)) or 1.0
        self.usual: Conditions = usual_conditions(task) | {
            LAMP: scene.lamp,
            MEAN_SHADING: shading,
            BINNING: footage.binning,
        }
        self.fitted: Conditions = dict(self.usual)
        margin = (footage.seen.shape[1] - task.camera.width) // 2
        self._view = np.s_[margin : margin + task.camera.width]
        if not fit.is_found:
            for name in task.factors.keys() - {CLUTTER, MOTION}:
                self._unknown(name, "the robot was not found")
            return

        turns = [*scene.camera[4:], 0, 0]
        for name, value, turn, doubt in zip(CAMERA_FACTORS, scene.camera, turns, fit.picture.camera_doubt):
            self._measure(name, value, doubt, (value, turn))
        self._read_looks(shading)
        self._measure("sensor.noise", fit.noise.level, 0.5 + 0.12 * fit.noise.level)
        self._measure("sensor.blur", scene.blur, fit.picture.blur_doubt)
        self._read_response()
        self._read_rate(footage.rate_hz)
        if fit.orientation:
            self._blunder(fit.orientation, True, True)
        for name in task.parameters:
            self._unknown(name, "the model's own parameters are not fitted")

    def at_worst(self) -> Conditions:
        """The fitted conditions, with each that differs moved by its uncertainty in the harmful direction."""
        worst, parts = dict(self.fitted), [part.color_factor for part in self._task.parts]
        wall = np.median(self.fitted["backdrop"], (0, 1))
        contrasts = {name: SHADING * self.fitted[name] - wall for name in parts}
        for name, found in self.measurements.items():
            if not (found.differs and found.uncertainty) or name in (RATE, MOTION):
                continue
            doubt = found.uncertainty
            if name == "backdrop":
                faintest = min(contrasts.values(), key=lambda contrast: np.abs(contrast).max())
                worst[name] = (worst[name] + faintest * (np.abs(faintest).max() < doubt)).clip(0)
            elif name in parts:
                worst[name] = worst[name] - contrasts[name] / SHADING * (
                    np.abs(contrasts[name]).max() < doubt
                )
            else:
                value = found.value + np.sign(found.value - found.usual) * min(doubt, abs(found.value) / 3)
                worst[name] = (value, worst[name][1]) if name in CAMERA_FACTORS else value
        return worst

    def _read_looks(self, shading: float) -> None:
        fit, parts, scene = self._fit, self._task.parts, self._fit.picture.scene
        lit, wall = (fit.noise.undo(x) / 255 for x in (scene.colors * shading, scene.backdrop[:, self._view]))
        usual = np.array([self.usual[part.color_factor] for part in parts])
        paint = split_light(lit, float(np.quantile(smooth(wall, 1), 0.97)), usual, self.usual["light"])
        order = np.s_[:: -1 if paint.is_swapped else 1]
        if paint.is_swapped:
            self._blunder(SWAPPED, True, True)
        self._measure("light", paint.light, paint.light_doubt)
        # The darker the picture, the more of a colour is rounding and noise.
        doubt = COLOR_DOUBT + (0.5 + fit.noise.level / 10) / (255 * paint.light)
        for part, color in zip(parts, paint.colors):
            self._measure(part.color_factor, color.clip(0, 1), doubt, color)

        backdrop, hidden = wall[..., order] / paint.light, scene.hidden[:, self._view]
        shown = backdrop[~hidden]
        if hidden.mean() > 0.005:
            self._blunder(COVERED, float(hidden.mean()), (hidden, backdrop), "share of the view")
            backdrop = np.where(hidden[..., None], np.median(shown, 0), backdrop)
        differs = np.abs(smooth(backdrop - self.usual["backdrop"], 1)).mean() > doubt / 3
        is_cluttered = np.abs(smooth(backdrop, 0.7) - smooth(backdrop, 4)).mean() > doubt / 10
        note = "cluttered" if is_cluttered else ""
        self._measure("backdrop", shown.mean(0).clip(0, 1), doubt, backdrop, differs or is_cluttered, note)

        if (moving := fit.moving[:, :, self._view]).any():
            pictures = fit.frames[:, :, self._view, order] / (255 * paint.light)
            area = moving.mean() / MOTION_AREA
            self._measure(MOTION, area, 0.25 * area, list(zip(moving, pictures)))

    def _read_response(self) -> None:
        if isinstance(response := self._fit.movement.response, str):
            for name in CONTROL_FACTORS:
                self._unknown(name, response)
            return
        gain, delay = response.gain, response.delay
        alike = tuple(name for name in self._fit.alike if name == MIRRORED and gain.value < 0)
        self._measure("motor.gain", gain.value, gain.doubt, same_as=alike)
        if delay.doubt > 1 + delay.value / 2:
            self._unknown("control.delay", "the motion follows the commands too loosely to time it")
        else:
            self._measure("control.delay", delay.value, delay.doubt)

    def _read_rate(self, rate_hz: float | None) -> None:
        usual = self.usual[RATE]
        trained = SLOWEST_CAMERA * usual, FASTEST_CAMERA * usual
        if rate_hz and abs(rate_hz / usual - 1) > 0.02:
            self.fitted[RATE] = min(rate_hz, 2.2 * usual)  # Frames that are dropped cost time to draw.
            self.measurements[RATE] = Measurement(RATE, "Hz", round(rate_hz, 2), 0.1, usual, trained, True)

    def _measure(
        self,
        name: str,
        value: Any,
        doubt: float,
        condition: Any = None,
        differs: bool | None = None,
        note: str = "",
        same_as: tuple[str, ...] = (),
    ) -> None:
        factor = self._task.factors[name]
        usual = np.squeeze(factor.usual)
        differs = bool(np.abs(value - usual).max() > doubt if differs is None else differs)
        self.fitted[name] = value if condition is None else condition
        if not differs and name not in CAMERA_FACTORS:
            # Whether a faint part shows can turn on less than the uncertainty of the picture's factors.
            self.usual[name] = self.fitted[name]
        figures = (
            np.round(np.asarray(number, float), 4).tolist() for number in (value, min(doubt, 1e6), usual)
        )
        value, doubt, usual = figures
        trained = self._trained.get(name, (0, 0))
        self.measurements[name] = Measurement(
            name, factor.unit, value, doubt, usual, trained, differs, note, same_as
        )

    def _unknown(self, name: str, reason: str) -> None:
        factor = self._task.factors[name]
        usual, trained = np.squeeze(factor.usual).tolist(), self._trained.get(name)
        self.measurements[name] = Measurement(name, factor.unit, None, None, usual, trained, False, reason)

    def _blunder(self, name: str, value: Any, condition: Any, unit: str = "") -> None:
        self.fitted[name] = condition
        alike = tuple(other for other in self._fit.alike if name == self._fit.orientation)
        self.measurements[name] = Measurement(name, unit, value, None, None, None, True, same_as=alike)
