"""The whole fit: the scene, the robot's path through it, and its response to the commands."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from acci_deploy import Policy
from acci_train.controllable.split.erasing import erase_intruders
from acci_train.diagnosis.blunders import FLIPPED, MIRRORED, UPSIDE_DOWN, reorient
from acci_train.diagnosis.fit.dynamics import LEAST_EXPLAINED, LEAST_FRAMES, Motion, Response, unwrapped
from acci_train.diagnosis.fit.intrusions import find_cover, find_motion
from acci_train.diagnosis.fit.looks import fit_backdrop, fit_colors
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

# In nudges: a position known no better is not shown, a path no longer stood still, and no joint leaps.
MOST_DOUBT, LEAST_TRAVEL, LEAP = 0.6, 3, 6
# Anything still has some blob that a few strokes resemble, so every part must show, and closely.
FOUND_AT_REST = 0.93
# Matches this close are equally good.
SAME_MATCH = 0.03
TRACKED_SHARE = 0.8
NEVER_MOVED = "the robot never moved"


@dataclass(frozen=True)
class Fit:
    """Pictures and masks are the right way up, whatever `orientation` the recording had."""

    picture: PictureFit
    noise: Noise
    orientation: str | None
    frames: np.ndarray
    layers: np.ndarray
    poses: np.ndarray
    is_tracked: bool
    """Whether the picture shows every joint in most frames."""
    has_moved: bool
    moving: np.ndarray
    """(frames, height, width): where something else moves."""
    response: Response | str
    """Or why it is unknown."""
    obeys_gravity: bool
    alike: tuple[str, ...] = ()
    """Blunders of orientation that would give the same recording as a reversed motor."""

    @property
    def is_found(self) -> bool:
        if self.has_moved:
            return self.picture.match > (FOUND if self.is_tracked else PROMISING)
        is_whole = self.is_tracked and bool(self.layers.sum((1, 2)).mean(0).min() > 1)
        return is_whole and self.picture.match > FOUND_AT_REST

    @property
    def is_reversed(self) -> bool:
        return isinstance(self.response, Response) and self.response.gain.value < 0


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
            if retried and retried.is_found and retried.is_tracked:
                plain, (footage, intruders) = retried, erased
        fits = [plain]
        if not plain.is_found or not plain.obeys_gravity:
            others = [UPSIDE_DOWN, FLIPPED] + [MIRRORED] * (not plain.is_found)
        else:
            others = [MIRRORED] * plain.is_reversed
        # A robot at rest looks right in too many ways to accuse the camera on.
        if plain.has_moved or plain.moving.any():
            fits += filter(None, (_fit_as(orientation, footage, noise, fitter) for orientation in others))

    best = max(fit.picture.match for fit in fits)
    good = [fit for fit in fits if fit.is_found and fit.picture.match > best - SAME_MATCH] or [plain]

    def blunders(fit: Fit) -> int:
        return 3 * (not fit.obeys_gravity) + fit.is_reversed + bool(fit.orientation)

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

    path = unwrapped(fitter.task, poses) / linkage.nudges
    sure = _is_sure(path, doubts, footage.seconds)
    has_moved = any(
        shown.sum() >= LEAST_FRAMES and np.ptp(np.quantile(joint[shown], [0.01, 0.99])) > LEAST_TRAVEL
        for joint, shown in zip(path.T, sure.T)
    )
    motion = Motion(fitter.task, footage.seconds, poses, sure) if has_moved else None
    response = _response(motion, footage)
    if has_moved and isinstance(response, str):
        response = _rough_response(fitter.task, footage, poses, sure) or response
    return Fit(
        picture,
        noise,
        orientation,
        frames,
        layers,
        poses,
        is_tracked=bool(sure.all(1).mean() > TRACKED_SHARE),
        has_moved=has_moved,
        moving=find_motion(scene, layers, frames, grain),
        response=response,
        obeys_gravity=not (motion and motion.is_usable) or motion.obeys_gravity(),
    )


def _is_sure(path: np.ndarray, doubts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Which positions (frames, joints), in nudges, are well shown and no leap from their neighbours."""
    sure = (doubts < MOST_DOUBT) & (doubts < 5 * np.quantile(doubts, 0.25, axis=0))
    if len(path) > LEAST_FRAMES:
        speeds = np.diff(path, axis=0) / np.diff(seconds)[:, None]
        kinks = np.abs(np.diff(speeds, axis=0)) * np.median(np.diff(seconds))
        sure[1:-1] &= kinks < LEAP + 4 * np.quantile(kinks, 0.25, axis=0)
    return sure


def _rough_response(task: Task, footage: Footage, poses: np.ndarray, sure: np.ndarray) -> Response | None:
    """With joints that have no motor and cannot be seen taken to be at rest, which a large fault survives."""
    unseen = sure.mean(0) < TRACKED_SHARE
    if not unseen.any() or unseen[task.drives.joints].any():
        return None
    motion = Motion(task, footage.seconds, np.where(unseen, task.start, poses), sure | unseen)
    if isinstance(response := _response(motion, footage), str):
        return None
    gain, delay = response.gain, response.delay
    return replace(
        response,
        gain=replace(gain, doubt=gain.doubt + 0.3 * abs(gain.value)),
        delay=replace(delay, doubt=delay.doubt + 0.4),
    )


def _response(motion: Motion | None, footage: Footage) -> Response | str:
    if footage.commands is None:
        return "the recording has no commands"
    if motion is None:
        return NEVER_MOVED
    if not motion.is_usable:
        return "the robot is seldom both in full view and clear of its end stops"
    if (response := motion.response(footage.commands)) is None:
        return "the commands are too small to show it"
    if response.explained < LEAST_EXPLAINED or response.gain.relative_doubt > 0.5:
        return "the commands do not account for the motion"
    return response
