"""A GIF of episodes: the camera's frame, what the policy sees, and what it reconstructs."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from acci_deploy import Policy, Step

PANEL, LINE = 192, 18


class Video:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._pictures: list[Image.Image] = []

    def add(self, caption: str, frame: np.ndarray, step: Step) -> None:
        panels = {
            "camera": frame,
            "policy input": step.frame,
            "reconstruction": self._policy.reconstruct(step.latent),
        }
        picture = Image.new("RGB", (PANEL * len(panels), PANEL + 2 * LINE), "white")
        pen = ImageDraw.Draw(picture)
        pen.text((4, LINE + PANEL + 3), caption, "black")
        for index, (title, pixels) in enumerate(panels.items()):
            panel = Image.fromarray(pixels).resize((PANEL, PANEL), Image.Resampling.NEAREST)
            picture.paste(panel.crop((0, 0, PANEL - 1, PANEL)), (index * PANEL, LINE))
            pen.text((index * PANEL + 4, 3), title, "black")
        self._pictures.append(picture.quantize(method=Image.Quantize.FASTOCTREE))

    def save(self, path: Path) -> None:
        first, *rest = self._pictures
        milliseconds = 1000 / self._policy.manifest.control_rate_hz
        first.save(path, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
