"""`robot-acci explain`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import RewardCode

app = typer.Typer()


@app.command()
def explain(
    run: Annotated[Path, typer.Argument(help="A folder that `train` made.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="[default: RUN/explain.html]")] = None,
    frames: Annotated[int, typer.Option(min=100, help="For MIG and DCI, and again for the PCA.")] = 2000,
    episodes: Annotated[int, typer.Option(min=1, help="For each frozen slot.")] = 3,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier report.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report's figures as JSON.")] = False,
    reward_code: RewardCode = None,
) -> None:
    """Write a report on what a run's latents hold, and which of them its policy needs."""
    report = (out or run / "explain.html").expanduser()
    if report.suffix.lower() != ".html" or report.is_dir():
        raise UserError(f"--out names the report itself, such as {report / 'explain.html'}.")

    from acci_deploy.staging import staged_path
    from acci_train.explanation.analysis import explain_run
    from acci_train.explanation.page import render_explanation
    from acci_train.run import Run

    opened = Run.open(run.expanduser())
    with staged_path(report, overwrite) as draft:
        explanation = explain_run(opened, frames, episodes)
        draft.write_text(render_explanation(opened, explanation), encoding="utf-8")
    if as_json:
        print(json.dumps(explanation.figures(), indent=2))
    else:
        scores, costliest = explanation.disentanglement.scores, explanation.losses[0]
        print(
            "MIG {mig:.2f}. DCI: disentanglement {disentanglement:.2f}, completeness {completeness:.2f}, "
            "informativeness {informativeness:.2f}.".format(**scores)
        )
        print(f"Freezing {costliest.slot} loses the most return: {costliest.mean_lost:.1f}.")
    print(f"Wrote {report}.", file=sys.stderr)
