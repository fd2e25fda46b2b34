"""The whole fit: the scene, the robot's path through it, and its response to the commands."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from acci_deploy import Policy
from acci_train.controllable.split.erasing import erase_intruders
from acci_train.diagnosis.blunders import FLIPPED, MIRRORED, UPSIDE_DOWN, reorient
from acci_train.diagnosis.fit.intrusions import find_cover, find_motion
from acci_train.diagnosis.fit.looks import fit_backdrop, fit_colors
from acci_train.diagnosis.fit.movement import Movement, read_movement
from acci_train.diagnosis.fit.picture import (
    CONVINCING,
    FOUND,
    PROMISING,
    VARIED,
    PictureFit,
    PictureFitter,
    match,
    most_varied,
)
from acci_train.diagnosis.fit.tracking import track
from acci_train.diagnosis.footage import Footage
from acci_train.diagnosis.noise import Noise
from acci_train.tasks import Task

# Anything still has some blob that a few strokes resemble, so every part must show, and closely.
FOUND_AT_REST = 0.93
# Matches this close are equally good.
SAME_MATCH = 0.03


@dataclass(frozen=True)
class Fit:
    """Pictures and masks are the right way up, whatever `orientation` the recording had."""

    picture: PictureFit
    noise: Noise
    orientation: str | None
    frames: np.ndarray
    layers: np.ndarray
    poses: np.ndarray
    movement: Movement
    moving: np.ndarray
    """(frames, height, width): where something else moves."""
    alike: tuple[str, ...] = ()
    """Blunders of orientation that would give the same recording as a reversed motor."""

    @property
    def is_found(self) -> bool:
        is_tracked = self.movement.is_tracked
        if self.movement.has_moved:
            # A loose fit that ignores the commands, while something else moves, may be to a passer-by.
            is_suspect = isinstance(self.movement.response, str) and self.moving.any()
            return self.picture.match > (FOUND if is_tracked and not is_suspect else PROMISING)
        is_whole = is_tracked and bool(self.layers.sum((1, 2)).mean(0).min() > 1)
        return is_whole and self.picture.match > FOUND_AT_REST


def fit_robot(footage: Footage, task: Task, policy: Policy) -> Fit:
    """Other orientations of the picture are tried only where the plain one leaves something wrong."""
    noise = Noise.measure(footage.frames[:, footage.seen][:, ::3], footage.binning)
    with closing(PictureFitter(task, policy, footage.seen.shape)) as fitter:
        plain = _fit_as(None, footage, noise, fitter)
        assert plain
        recorded, intruders = footage, None
        if (plain.picture.match < CONVINCING or plain.moving.any()) and (erased := _erase(footage)):
            retried = _fit_as(None, erased[0], noise, fitter)
            # A part of the robot that was taken for an intruder leaves a joint untracked.
            if retried and retried.is_found and retried.movement.is_tracked:
                plain, (footage, intruders) = retried, erased
        fits = [plain]
        if not plain.is_found or not plain.movement.obeys_gravity:
            others = [UPSIDE_DOWN, FLIPPED] + [MIRRORED] * (not plain.is_found)
        else:
            others = [MIRRORED] * plain.movement.is_reversed
        # A robot at rest looks right in too many ways to accuse the camera on.
        if plain.movement.has_moved or plain.moving.any():
            fits += filter(None, (_fit_as(orientation, footage, noise, fitter) for orientation in others))

    best = max(fit.picture.match for fit in fits)
    good = [fit for fit in fits if fit.is_found and fit.picture.match > best - SAME_MATCH] or [plain]

    def blunders(fit: Fit) -> int:
        return 3 * (not fit.movement.obeys_gravity) + fit.movement.is_reversed + bool(fit.orientation)

    chosen = min(good, key=blunders)
    rivals = [fit for fit in good if fit is not chosen and blunders(fit) == blunders(chosen)]
    if intruders is not None:
        frames, moving = (
            reorient(recorded.frames, chosen.orientation),
            reorient(intruders, chosen.orientation, False),
        )
        chosen = replace(chosen, frames=frames, moving=moving)
    return replace(chosen, alike=tuple(fit.orientation for fit in rivals if fit.orientation))


def _erase(footage: Footage) -> tuple[Footage, np.ndarray] | None:
    """The footage without what is large and ignores the commands, which could pass for the robot."""
    commands = footage.commands
    erased = commands and erase_intruders(footage.frames, footage.seconds, commands.seconds, commands.values)
    return (replace(footage, frames=erased[0]), erased[1]) if erased else None


def _fit_as(orientation: str | None, footage: Footage, noise: Noise, fitter: PictureFitter) -> Fit | None:
    """None for another orientation in which the robot does not show at once."""
    frames, seen = reorient(footage.frames, orientation), reorient(footage.seen, orientation, False)
    grain = float(noise.deviation(frames.mean(0)).mean())
    stage, linkage, varied = fitter.stage, fitter.linkage, most_varied(frames, VARIED)
    sketches = fitter.sketch(frames[varied], seen, grain, 2 if orientation else 4)
    if orientation and sketches[0][0] < PROMISING:
        return None
    picture = fitter.finish(sketches, frames[varied], grain)
    poses, doubts = track(stage, linkage, picture.scene, frames)
    layers = stage.layers(picture.scene, poses)
    if (cover := find_cover(stage, linkage, picture.scene, layers, frames, grain)) is not None:
        picture = fitter.polish(replace(picture.scene, hidden=cover), frames[varied], grain)
        poses, doubts = track(stage, linkage, picture.scene, frames)
        layers = stage.layers(picture.scene, poses)
    scene = replace(picture.scene, backdrop=fit_backdrop(frames, layers[..., -1], grain))
    scene = fit_colors(scene, layers[varied], frames[varied])
    picture = replace(picture, scene=scene, match=match(scene, layers[varied], frames[varied], grain))

    movement = read_movement(fitter.task, footage, poses, doubts, linkage.nudges)
    moving = find_motion(scene, layers, frames, grain)
    return Fit(picture, noise, orientation, frames, layers, poses, movement, moving)
