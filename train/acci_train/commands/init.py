"""`robot-acci init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    model: Annotated[Path, typer.Argument(help="An MJCF or URDF file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets task.yaml and a copy of the model.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier draft.")] = False,
) -> None:
    """Draft a task from a model of your robot."""
    from acci_train.authoring.draft import MODEL_FILE, draft_task
    from acci_train.tasks.files import TASK_YAML

    out = out.expanduser()
    for note in draft_task(model.expanduser(), out, overwrite):
        print(note)
    print(f"Wrote {out / TASK_YAML}. It uses a copy of the model, {out / MODEL_FILE}.")
    print(f"Its reward is a placeholder. Replace it, then run: robot-acci preview {shlex.quote(str(out))}")
