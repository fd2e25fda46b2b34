"""The return through a wide, distorting 1280x720 camera, with and without its calibration.

    python benchmarks/calibration_closed_loop.py examples/cartpole

The robot is simulated in PyBullet. The calibration comes from rendered photos of a printed chessboard.
"""

import argparse
import math
from itertools import islice

import cv2
import numpy as np

from acci_calibration.boards.board import Board
from acci_calibration.boards.printing import PIXELS_PER_MM, to_png
from acci_calibration.boards.search import find_views
from acci_calibration.boards.sheet import lay_out
from acci_calibration.camera import CameraModel
from acci_calibration.intrinsics.fit import calibrate
from acci_calibration.simulated import SimulatedCamera, varied_poses
from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train.episode import run_episode
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

# 60° from the top edge to the bottom one. The barrel pulls the corners in by 23%.
LENS = CameraModel(1280, 720, 685.0, 685.0, 651.0, 352.0, (-0.3, 0.09, 0.0008, -0.0005, 0.0))
BOARD, PHOTOS = Board((9, 6), 0.025), 15
# The policy reads only the frame's central square, so only that much is rendered, as finely as LENS sees it.
RENDER_FOVY_DEG, RENDER_SIDE = 60, 792


def calibrate_from_photos():
    camera, random = SimulatedCamera(LENS), np.random.default_rng(0)
    sheet = cv2.imdecode(np.frombuffer(to_png(lay_out(BOARD)), np.uint8), cv2.IMREAD_GRAYSCALE)
    sheet = cv2.blur(sheet, (5, 5))
    photos = []
    for pose in islice(varied_poses(LENS, BOARD), PHOTOS):
        photo = cv2.GaussianBlur(camera.photograph(sheet, 1000 * PIXELS_PER_MM, pose), (0, 0), 0.8)
        photos.append(("photo", (0.8 * photo + random.normal(20, 3, photo.shape)).astype(np.uint8)))
    return calibrate(find_views(photos, BOARD).views, LENS.size).solution


def score(policy, task, episodes, side, fovy_deg, film=lambda frame: frame):
    returns = []
    for seed in range(episodes):
        policy.reset()
        with open_rig(task, "pybullet", size=(side, side), fovy_deg=fovy_deg, seed=seed) as rig:
            returns.append(run_episode(lambda frame: policy.step(film(frame)).action, rig).total)
    return np.array(returns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--episodes", type=int, default=3)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    policy = Policy.load(arguments.bundle)
    task = load_task(policy.bundle.folder / TASK_FILE)

    solution = calibrate_from_photos()
    found = solution.camera
    print(f"Calibrated from {len(solution.views)} photos at {solution.rms:.2f} px RMS: ", end="")
    print(
        ", ".join(f"{key} {getattr(found, key):.1f} ({getattr(LENS, key):g})" for key in ("fx", "cx", "cy"))
    )

    focal, centre = RENDER_SIDE / 2 / math.tan(math.radians(RENDER_FOVY_DEG / 2)), (RENDER_SIDE - 1) / 2
    to_render = np.array([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])
    camera = SimulatedCamera(LENS, samples=1)

    def through_lens(render):
        return camera.film(render, to_render, surround=0)

    ideal = score(policy, task, arguments.episodes, 8 * task.camera.height, task.camera.fovy_deg)
    print(f"{'ideal camera':<15}{ideal.mean():7.1f}           {ideal.round(1)}", flush=True)
    for name, calibration in [("calibrated", found), ("uncalibrated", None)]:
        policy.use_camera(calibration)
        returns = score(policy, task, arguments.episodes, RENDER_SIDE, RENDER_FOVY_DEG, through_lens)
        print(
            f"{name:<15}{returns.mean():7.1f} {returns.mean() / ideal.mean() - 1:+8.1%}  {returns.round(1)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
