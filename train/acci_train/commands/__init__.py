"""The command-line verbs that need the `train` extra. Each imports its libraries only when it runs."""

from importlib import import_module
from pkgutil import iter_modules

import typer

app = typer.Typer()
for module in iter_modules(__path__):
    app.add_typer(import_module(f"{__name__}.{module.name}").app)
