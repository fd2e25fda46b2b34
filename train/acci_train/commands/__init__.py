"""The command-line verbs that need the `train` extra. Each imports its libraries only when it runs."""

import typer

from acci_train.commands import (
    adapt,
    controllable,
    diagnose,
    evaluate,
    explain,
    init,
    preview,
    record,
    sweep,
    train,
)

app = typer.Typer()
for module in (init, preview, train, evaluate, record, diagnose, adapt, explain, sweep, controllable):
    app.add_typer(module.app)
