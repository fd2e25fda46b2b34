"""How a real camera stands against the one that a bundle was trained on, and how to move it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from acci_calibration.boards.board import Board, View
from acci_calibration.camera import CameraModel
from acci_calibration.intrinsics.fit import WORST_RMS
from acci_calibration.pose import Pose, camera_factors, locate_board, place_board
from acci_deploy.errors import UserError
from acci_deploy.manifest import Manifest, Vector

# The move that cancels a positive value, and the one that cancels a negative value.
_CURES = {
    "camera.horizontal": ("{} left", "{} right"),
    "camera.vertical": ("{} down", "{} up"),
    "camera.distance": ("{} forward", "{} back"),
    "camera.roll": ("roll {} anticlockwise", "roll {} clockwise"),
}
_RESAMPLES = 30
_LEAST_NOISE_PIXELS = 0.1
_OBLIQUE_DEG, _ON_ITS_SIDE_DEG, _FACING_AWAY_DEG = 10, 45, 75


@dataclass(frozen=True)
class Reading:
    name: str
    unit: str
    value: float
    uncertainty: float
    """One standard deviation, from the noise in the corners alone."""
    trained: tuple[float, float]
    inside: bool

    def show(self, value: float) -> str:
        number = round(value if self.unit == "deg" else 100 * value, 1) + 0.0
        return f"{number:g}°" if self.unit == "deg" else f"{number:g} cm"

    @property
    def cure(self) -> str:
        """The move to the middle of the trained range."""
        excess = self.value - sum(self.trained) / 2
        return _CURES[self.name][excess < 0].format(self.show(abs(excess)))


@dataclass(frozen=True)
class Placement:
    picture: str
    rms_px: float
    position: list[float]
    """With `rotation`, the camera's pose in the task's world frame, as in the manifest."""
    rotation: list[list[float]]
    factors: list[Reading]
    moves: list[str]
    notes: list[str]

    def lines(self) -> list[str]:
        rows = [
            f"  {factor.name:<18}{factor.show(factor.value):>9} ± {factor.show(factor.uncertainty):<8}"
            f"{'inside' if factor.inside else 'OUTSIDE'} {' to '.join(map(factor.show, factor.trained))}"
            for factor in self.factors
        ]
        verdict = (
            f"Move the camera, as seen from behind it: {', '.join(self.moves)}."
            if self.moves
            else "All four factors are inside the trained range."
        )
        return [f"From {self.picture} (RMS error {self.rms_px:.2f} px):", *rows, verdict, *self.notes]


def measure_placement(
    manifest: Manifest,
    camera: CameraModel,
    board: Board,
    view: View,
    at: Vector | None = None,
    facing: Vector | None = None,
    up: Vector | None = None,
) -> Placement:
    """By default the board stands where the nominal camera is aimed, and faces it squarely."""
    focus = manifest.camera.focus_distance
    nominal = Pose(np.array(manifest.camera.rotation), np.array(manifest.camera.position))
    _, down, forward = nominal.rotation.T
    placed = place_board(at or nominal.position + focus * forward, facing or -forward, up or -down)
    expected = nominal.inverse() @ placed

    def locate(pixels: np.ndarray) -> tuple[Pose, float]:
        seen, error = locate_board(camera, board, replace(view, pixels=pixels), expected)
        return expected @ seen.inverse(), error

    pose, rms = locate(view.pixels)
    if not rms <= WORST_RMS * math.hypot(*camera.size):
        raise UserError(
            f"The board in {view.name} misses the calibration by {rms:.1f} px RMS. "
            "Check that the calibration is this camera's, and that the board is flat."
        )
    angle = math.degrees(math.acos(np.clip(pose.rotation[2, 2], -1, 1)))
    if angle > _FACING_AWAY_DEG:
        raise UserError(
            f"The camera would point {angle:.0f}° away from the trained direction. Check --facing and --up."
        )
    values = camera_factors(pose, focus)
    noise = np.random.default_rng(0).normal(size=(_RESAMPLES, *view.pixels.shape))
    spread = max(rms / math.sqrt(2), _LEAST_NOISE_PIXELS)
    trials = [camera_factors(locate(view.pixels + spread * offsets)[0], focus) for offsets in noise]
    factors = [
        _reading(manifest, name, value, [trial[name] for trial in trials]) for name, value in values.items()
    ]
    world = nominal @ pose
    moves = [factor.cure for factor in factors if not factor.inside]
    notes = _notes(board, angle, values["camera.roll"])
    return Placement(view.name, rms, world.position.tolist(), world.rotation.tolist(), factors, moves, notes)


def _reading(manifest: Manifest, name: str, value: float, trials: list[float]) -> Reading:
    ranges = {factor.name: (factor.low[0], factor.high[0]) for factor in manifest.factors}
    low, high = ranges.get(name, (0.0, 0.0))
    is_angle = name == "camera.roll"
    offsets = np.subtract(trials, value)
    doubt = float(np.std((offsets + 180) % 360 - 180 if is_angle else offsets))
    # A factor that training held fixed is met as closely as it can be measured.
    slack = 3 * doubt if low == high else 0
    return Reading(
        name, "deg" if is_angle else "m", value, doubt, (low, high), low - slack <= value <= high + slack
    )


def _notes(board: Board, angle: float, roll: float) -> list[str]:
    notes = []
    if angle > _OBLIQUE_DEG:
        notes.append(
            f"The camera points {angle:.0f}° off the trained direction, or the board is turned by that much. "
            "If it is the camera, move it round the robot and aim it again."
        )
    if abs(roll) > _ON_ITS_SIDE_DEG:
        cure = (
            "hang the board as it was printed" if board.charuco else "try --size {1}x{0}".format(*board.size)
        )
        notes.append(f"If the camera is in fact upright, {cure}.")
    return notes
