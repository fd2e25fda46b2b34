"""The command-line verbs that need the `train` extra. Each imports its libraries only when it runs."""

import typer

from acci_train.commands import evaluate, record, train

app = typer.Typer()
for module in (train, evaluate, record):
    app.add_typer(module.app)
