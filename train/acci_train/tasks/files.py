"""A task as it lies on disk: its YAML file, and the model, picture and code that this names."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.frames.picture_files import decode_picture
from acci_deploy.settings import write_settings
from acci_train.tasks.model_files import ModelFiles, portable_path
from acci_train.tasks.reward_code import RewardCode
from acci_train.tasks.settings import TaskSettings

TASK_YAML, BACKDROP_PNG, REWARD_PY = "task.yaml", "backdrop.png", "reward.py"
_FILE_KEYS = {"model", "backdrop_picture", "reward_code"}


@dataclass(frozen=True, eq=False)
class TaskFiles:
    settings: TaskSettings
    model: ModelFiles
    backdrop: np.ndarray | None = None
    """uint8 RGB, where the task has a backdrop of its own."""
    reward_code: RewardCode | None = None

    @classmethod
    def read(cls, settings: TaskSettings, folder: Path, run_code: bool) -> "TaskFiles":
        picture, code = settings.backdrop_picture, settings.reward_code
        return cls(
            settings,
            ModelFiles.read(folder / portable_path(settings.model)),
            _read_picture(folder / portable_path(picture)) if picture else None,
            RewardCode(folder / portable_path(code), run_code) if code else None,
        )

    def save(self, folder: Path) -> None:
        """Write a copy that stands alone."""
        folder.mkdir(parents=True)
        names = {"model": portable_path(self.settings.model).name}
        self.model.write(folder / names["model"])
        if self.backdrop is not None:
            names["backdrop_picture"] = BACKDROP_PNG
            (folder / BACKDROP_PNG).write_bytes(cv2.imencode(".png", self.backdrop[..., ::-1])[1].tobytes())
        if self.reward_code:
            names["reward_code"] = REWARD_PY
            (folder / REWARD_PY).write_bytes(self.reward_code.text)
        write_settings(self.settings.model_copy(update=names), folder / TASK_YAML)

    def contents(self) -> tuple[object, ...]:
        """All that makes it this task, whatever its files are called."""
        picture = None if self.backdrop is None else (self.backdrop.shape, self.backdrop.tobytes())
        code = self.reward_code and self.reward_code.text
        return self.settings.model_dump(exclude=_FILE_KEYS), self.model, picture, code


def check_stands_alone(settings: TaskSettings) -> None:
    """A bundle may come from anyone, so its task must name no file outside it."""
    for key, name in settings.model_dump(include=_FILE_KEYS, exclude_none=True).items():
        if portable_path(name).is_absolute() or ".." in portable_path(name).parts:
            raise UserError(f"its {key}, {name}, lies outside the bundle.")


def _read_picture(path: Path) -> np.ndarray:
    if not path.is_file():
        raise UserError(f"the backdrop {path} does not exist.")
    try:
        return np.ascontiguousarray(decode_picture(path.read_bytes(), cv2.IMREAD_COLOR)[..., ::-1])
    except UserError as error:
        raise UserError(f"the backdrop {path} cannot be read: {error}.") from None
