"""`robot-acci sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError

app = typer.Typer()


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(help="A YAML file of recipes, seeds and settings.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: runs/ and FILE's name]")] = None,
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT|auto", help="A Ray cluster. [default: this machine]")
    ] = None,
    autoscale: Annotated[
        bool, typer.Option("--autoscale", help="Wait for nodes that the cluster has yet to add.")
    ] = False,
    cpus: Annotated[int | None, typer.Option(min=1, help="Cores a run, in place of the file's.")] = None,
    gpus: Annotated[
        float | None, typer.Option(min=0, max=1, help="GPUs a run, in place of the file's.")
    ] = None,
    scale: Annotated[float | None, typer.Option(help="As in `train`, in place of the file's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and list its runs.")] = False,
) -> None:
    """Train recipes by settings by seeds on Ray, and compare them. Run it again to continue."""
    from acci_train.sweep.plan import load_plan

    plan = load_plan(file.expanduser(), scale)
    folder = (out or Path("runs", plan.name)).expanduser()
    asked = {name: value for name, value in {"cpus": cpus, "gpus": gpus}.items() if value is not None}
    resources = plan.settings.resources.model_copy(update=asked)

    from acci_train.sweep.report import REPORT_FILE
    from acci_train.sweep.running import run_sweep, unfinished
    from acci_train.sweep.table import caveat, cells

    if dry_run:
        left = unfinished(plan, folder)
        for trial in plan.trials:
            print(f"{'to do' if trial in left else 'finished':8}  {folder / trial.path}")
        return
    try:
        rows, failures = run_sweep(plan, folder, resources, address, autoscale)
    except KeyboardInterrupt:
        print("Stopped. The same command continues it.", file=sys.stderr)
        raise
    table = cells(rows)
    first, *widths = (max(map(len, column)) for column in zip(*table))
    for name, *figures in table:
        print(name.ljust(first), *map(str.rjust, figures, widths), sep="  ")
    print(f"Means over seeds, with 95% intervals. Learning curves are in {folder / REPORT_FILE}.")
    if warning := caveat(rows):
        print(warning)
    if failures:
        raise UserError(
            f"{len(failures)} of {len(plan.trials)} runs failed, and the table leaves them out: "
            f"{', '.join(failures)}. See each one's log.txt. The same command tries them again."
        )
