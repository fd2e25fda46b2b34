"""From a calibrated camera's frame to an action on one thread, against OpenCV and eager torch.

    python benchmarks/policy_step.py examples/cartpole

The torch side has the recipe's networks with fresh weights, which take as long as trained ones.
"""

import argparse
import math
import time
from functools import partial

import cv2
import numpy as np
import torch

from acci_calibration.camera import CameraModel
from acci_calibration.mapping import FrameMap, TrainingCamera
from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE, Bundle
from acci_train.export.graphs import ActorGraph, EncoderGraph
from acci_train.recipes import load_recipe
from acci_train.tasks import load_task
from acci_train.trainer import Trainer

SIZES = (640, 480), (1280, 720), (1920, 1080)
# Contenders take turns, so that a change in the machine's load falls on all of them.
TURNS, CALLS = 10, 100


def lens(width, height):
    """A barrel lens that sees about 50° from top to bottom."""
    focal = 1.12 * height
    return CameraModel(width, height, focal, focal, 0.51 * width, 0.49 * height, (-0.27, 0.09, 0.001, 0, 0))


def opencv_mappings(training, camera):
    """Undistort and area-resize: as usually written, and with the maps kept and only the view computed."""
    size, distortion = (training.width, training.height), np.array(camera.distortion)
    side = round(2 * camera.fy * math.tan(math.radians(training.fovy_deg / 2)))
    left, top = (round(centre - side / 2) for centre in (camera.cx, camera.cy))
    view = np.s_[top : top + side, left : left + side]
    maps = cv2.initUndistortRectifyMap(
        camera.matrix, distortion, None, camera.matrix, camera.size, cv2.CV_16SC2
    )
    maps = [part[view].copy() for part in maps]
    return (
        lambda rgb: area_resize(cv2.undistort(rgb, camera.matrix, distortion)[view], size),
        lambda rgb: area_resize(cv2.remap(rgb, *maps, cv2.INTER_LINEAR), size),
    )


def area_resize(rgb, size):
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def crop_and_resize(training, rgb):
    left = (rgb.shape[1] - len(rgb)) // 2
    return area_resize(rgb[:, left : left + len(rgb)], (training.width, training.height))


def torch_step(policy, recipe, mapping):
    task = load_task(policy.bundle.folder / TASK_FILE)
    trainer = Trainer(task, load_recipe(recipe), 0, torch.device("cpu"))
    trainer.vision.vae.encoder.use_bfloat16 = False
    encoder = EncoderGraph(trainer.vision.vae, trainer.slots).eval()
    actor = ActorGraph(
        trainer.recipe.observation,
        trainer.agent.sac.actor,
        task,
        trainer.slots,
    ).eval()
    latents = torch.zeros(1, trainer.recipe.observation.history, len(trainer.slots))
    actions = torch.zeros(1, trainer.recipe.observation.history, len(task.actions))

    @torch.inference_mode()
    def step(rgb):
        nonlocal latents, actions
        latent, _ = encoder(torch.from_numpy(mapping(rgb))[None])
        latents = torch.cat([latents[:, 1:], latent[:, None]], 1)
        actions = torch.cat([actions[:, 1:], actor(latents, actions)[:, None]], 1)
        return actions[0, -1].numpy()

    return step


def race(size, contenders, calls):
    """The seconds that each one's calls took."""
    frames = np.random.default_rng(0).integers(0, 256, (8, size[1], size[0], 3), np.uint8)
    times = {name: [] for name in contenders}
    for _ in range(TURNS):
        for name, contender in contenders.items():
            contender(frames[-1])
            for call in range(calls):
                start = time.perf_counter()
                contender(frames[call % len(frames)])
                times[name].append(time.perf_counter() - start)
    return times


def show(title, size, times):
    """Prints each one's milliseconds, and its median as a multiple of the first one's."""
    print(f"\n{f'{title}, {size[0]}x{size[1]}':<44}{'p50 ms':>8}{'p99 ms':>8}")
    first = 1000 * np.median(next(iter(times.values())))
    for name, values in times.items():
        median, tail = 1000 * np.percentile(values, [50, 99])
        print(f"  {name:<42}{median:8.2f}{tail:8.2f}{median / first:7.1f}x")


def training_camera(bundle):
    camera = Bundle.open(bundle).manifest.camera
    return TrainingCamera(camera.width, camera.height, camera.fovy_deg)


def time_steps(bundle, provider="cpu", recipe="acci"):
    cv2.setNumThreads(1)
    policy = Policy.load(bundle, provider, lens(*SIZES[0]))
    undistort, remap = opencv_mappings(training_camera(bundle), policy.camera)
    steps = {
        "Policy.step": policy.step,
        "undistort + resize + eager torch": torch_step(policy, recipe, undistort),
        "kept maps + resize + eager torch": torch_step(policy, recipe, remap),
    }
    torch.set_num_threads(1)
    return race(SIZES[0], steps, CALLS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--recipe", default="acci", help="the recipe that the bundle was trained with")
    arguments = parser.parse_args()
    show("Frame to action", SIZES[0], time_steps(arguments.bundle, recipe=arguments.recipe))
    training = training_camera(arguments.bundle)
    for size in SIZES:
        undistort, remap = opencv_mappings(training, lens(*size))
        calibrated = {
            "FrameMap": FrameMap(training, size, lens(*size)),
            "undistort + resize": undistort,
            "kept maps + resize": remap,
        }
        show("Calibrated mapping", size, race(size, calibrated, CALLS // 5))
        plain = {"FrameMap": FrameMap(training, size), "crop + resize": partial(crop_and_resize, training)}
        show("Uncalibrated mapping", size, race(size, plain, CALLS // 5))


if __name__ == "__main__":
    main()
