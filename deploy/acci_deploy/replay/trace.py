"""The numbers of every step. They are all that grows with the recording: a few hundred bytes a step."""

import csv
import re
from array import array
from pathlib import Path

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.policy import Step
from acci_deploy.replay.schedule import Cue


class Trace:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        actions = (len(manifest.actions),)
        self._layout = np.dtype(
            [
                ("stamp_ns", "i8"),
                ("time_ns", "i8"),
                ("answered_ns", "i8"),
                ("reset", "?"),
                ("history_known", "?"),
                ("misfit", "f4"),
                ("action", "f4", actions),
                ("node_action", "f8", actions),
                ("latent", "f4", (len(manifest.slots),)),
            ],
            align=True,
        )
        self._bytes = array("B")

    def add(self, cue: Cue, step: Step) -> None:
        times = cue.frame.stamp_ns, cue.time_ns, cue.answered_ns
        row = (
            *times,
            cue.reset,
            cue.history_known,
            step.misfit,
            step.action,
            cue.node_action or np.nan,
            step.latent,
        )
        self._bytes.frombytes(np.array(row, self._layout).tobytes())

    @property
    def rows(self) -> np.ndarray:
        """A structured array with a row a step. Take it after the last `add`."""
        return np.frombuffer(self._bytes, self._layout)

    def write_csv(self, path: Path) -> None:
        actions = [f"action_{index}" for index in range(len(self._manifest.actions))]
        slots = [_as_text(slot.name) for slot in self._manifest.slots]
        # Nine digits give a float32 back exactly.
        line = "%d" + ",%.9g" * (len(actions) + len(slots)) + "\n"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(["stamp_ns", *actions, *slots])
            for row in self.rows:
                file.write(line % (row["stamp_ns"], *row["action"].tolist(), *row["latent"].tolist()))


def _as_text(name: str) -> str:
    """Slots take their names from the user's model, and a spreadsheet must not run one as a formula."""
    name = re.sub(r"\s", " ", name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
