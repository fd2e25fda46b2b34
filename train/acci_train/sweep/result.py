"""A finished run's figures. Its `result.json` is what marks it as finished."""

from pathlib import Path

from acci_deploy.settings import Settings
from acci_deploy.staging import staged_path
from acci_train.sweep.settings import Evaluation

RESULT_FILE = "result.json"


class Result(Settings):
    evaluation: Evaluation
    """How it was measured."""
    figures: dict[str, float]
    """The mean returns `mujoco` and `pybullet`, MIG and DCI, and the `seconds` and `frames` of training."""
    shifts: dict[str, list[float]]
    """The return of each PyBullet episode, by the suite's shift."""
    curve: list[tuple[float, float, float]]
    """The frames and seconds spent, and the test return then."""

    def save(self, run_folder: Path) -> None:
        with staged_path(run_folder / RESULT_FILE, overwrite=True) as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")


def read_result(run_folder: Path, evaluation: Evaluation) -> Result | None:
    """None if the run has yet to be measured in this way."""
    try:
        result = Result.model_validate_json((run_folder / RESULT_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return result if result.evaluation == evaluation else None
