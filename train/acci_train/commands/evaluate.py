"""`robot-acci eval`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import RewardCode, Shift, Simulator

app = typer.Typer()


@app.command("eval")
def evaluate(
    bundle: Annotated[Path, typer.Argument(help="The bundle's folder.")],
    sim: Simulator = "pybullet",
    shift: Shift = None,
    suite: Annotated[
        str | None, typer.Option(metavar="plain|hard", help="Run a named set of shifts.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="For each shift.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Draws the starts, shifts, clutter and noise.")] = 0,
    provider: Annotated[str, typer.Option(help="ONNX Runtime's execution provider.")] = "auto",
    video: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Film each shift's first episode.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier video.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    reward_code: RewardCode = None,
) -> None:
    """Drive a simulated robot with a bundle, and print the returns."""
    from contextlib import ExitStack

    from acci_deploy import Policy
    from acci_deploy.bundle import TASK_FILE
    from acci_deploy.progress import progress_bar
    from acci_deploy.staging import staged_path
    from acci_train.episode import Episode
    from acci_train.evaluation.running import drive, open_case, summarize
    from acci_train.evaluation.suites import load_suite
    from acci_train.evaluation.video import Video
    from acci_train.rigs import parse_shifts
    from acci_train.tasks import load_task

    if video and video.suffix.lower() != ".gif":
        raise UserError(f"--video writes a GIF, so name it {video.with_suffix('.gif')}.")
    if video and video.expanduser().exists() and not overwrite:
        raise UserError(f"{video} exists. Choose another --video, or replace it with --overwrite.")
    policy = Policy.load(bundle, provider)
    task = load_task(policy.bundle.folder / TASK_FILE)
    shifts = parse_shifts(shift or [], task)
    cases = load_suite(suite, task) if suite else {" ".join(shift or ["nominal"]): lambda rng: {}}
    film = Video(policy)
    results: dict[str, list[Episode]] = {name: [] for name in cases}
    with ExitStack() as stack:
        if video:
            video = stack.enter_context(staged_path(video.expanduser(), overwrite))
        advance_to = stack.enter_context(progress_bar("Driving", len(cases) * episodes))
        for name, case in cases.items():
            for episode in range(episodes):
                watch = partial(film.add, f"{sim}: {name}") if video and episode == 0 else None
                with open_case(task, sim, case, shifts, seed, episode) as rig:
                    results[name].append(drive(policy, rig, watch))
                advance_to(sum(map(len, results.values())))
        if video:
            film.save(video)

    rows = {name: summarize(done) for name, done in results.items()}
    overall = summarize([episode for done in results.values() for episode in done])
    if as_json:
        results_json = {"simulator": sim, "suite": suite, "shifts": shifts, **overall, "cases": rows}
        print(json.dumps(results_json, indent=2))
    else:
        units = {joint.name: joint.unit for joint in task.joints}
        _print_table(rows | {f"{suite} suite": overall} if suite else rows, sim, units)


def _print_table(rows: dict[str, dict[str, Any]], simulator: str, units: dict[str, str]) -> None:
    width = max(map(len, [simulator, *rows]))
    print(f"{simulator:{width}}  episodes  mean return  lowest  nearest to an end stop")
    for name, row in rows.items():
        stops = ", ".join(f"{joint} {gap:.3f} {units[joint]}" for joint, gap in row["min_clearance"].items())
        figures = f"{len(row['returns']):8}  {row['mean_return']:11.1f}  {row['min_return']:6.1f}"
        print(f"{name:{width}}  {figures}  {stops}")
