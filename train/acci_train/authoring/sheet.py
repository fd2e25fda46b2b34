"""The pictures of `preview`: frames as training draws them, and a film of random actions."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw

from acci_train.authoring.trials import flail
from acci_train.randomization import Randomization
from acci_train.recipes.settings import RandomizationSettings
from acci_train.rigs import open_rig
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.tasks import Task

ROWS, COLUMNS, CELL, LINE = 4, 8, 128, 18
FILM_SIDE, FILM_STEPS = 256, 75


def save_sheet(task: Task, path: Path, seed: int) -> None:
    """A row of the nominal scene from the start on, then frames from the factors' widest ranges."""
    rng, cpu = np.random.default_rng(seed), torch.device("cpu")
    randomization = Randomization(task, RandomizationSettings(start_width=1))
    scenes = randomization.draw_scenes(rng, task.draw_anywhere(rng, ROWS * COLUMNS))
    frames, _ = Painter(task, rng, cpu)(LayerRenderer(task, cpu)(scenes)[0], scenes, rng)
    randomized = (255 * frames).round().byte().permute(0, 2, 3, 1).numpy()
    with open_rig(task, "mujoco", seed=seed) as rig:
        nominal = [rig.frame(), *(rig.frame() for _ in flail(rig, 5 * COLUMNS, seed))][::5][:COLUMNS]

    sheet = Image.new("RGB", (COLUMNS * CELL, (ROWS + 1) * CELL + 2 * LINE), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((4, 3), "The nominal scene: the start, then every fifth step of random actions", "black")
    pen.text((4, LINE + CELL + 3), "Training frames, with every factor at its widest range", "black")
    for index, frame in enumerate([*nominal, *randomized]):
        row, column = divmod(index, COLUMNS)
        small = Image.fromarray(frame).resize((task.camera.width,) * 2, Image.Resampling.BOX)
        cell = small.resize((CELL, CELL), Image.Resampling.NEAREST).crop((0, 0, CELL - 1, CELL - 1))
        sheet.paste(cell, (column * CELL, row * CELL + LINE * (2 if row else 1)))
    sheet.save(path)


def save_film(task: Task, path: Path, seed: int) -> None:
    pictures = []
    with open_rig(task, "mujoco", size=(FILM_SIDE, FILM_SIDE), seed=seed) as rig:
        for _ in flail(rig, FILM_STEPS, seed):
            pictures.append(picture := Image.fromarray(rig.frame()))
            ImageDraw.Draw(picture).text((4, 3), f"reward {rig.score():.2f}", "white")
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=1000 * task.period, loop=0)
