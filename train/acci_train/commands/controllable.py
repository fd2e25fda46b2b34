"""`robot-acci controllable`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import CommandTopic, Topic

app = typer.Typer()
verbs = typer.Typer(no_args_is_help=True)
app.add_typer(verbs, name="controllable", help="Tell what an agent moves from what moves by itself.")

World = Annotated[str, typer.Option(help="one-obstacle, three-obstacles or no-obstacles.")]
Recipe = Annotated[str, typer.Option(metavar="NAME|FILE", help="steady, paper, or a YAML file.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results and report.html go.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]


@verbs.command()
def train(
    out: Out,
    world: World = "one-obstacle",
    model: Annotated[
        str, typer.Option(help="proposed, thomas, no-pretraining, empty-pretraining, autoencoder or vae.")
    ] = "proposed",
    recipe: Recipe = "steady",
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train one model in a grid world, with no labels, and measure it."""
    _run(world, model, recipe, seed, out, reward_task=False, overwrite=overwrite)


@verbs.command()
def compare(
    out: Out,
    world: World = "one-obstacle",
    recipe: Recipe = "steady",
    seed: Seed = 0,
    reward_task: Annotated[bool, typer.Option(help="In one-obstacle, also train Q-networks.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Train all six models of the paper in a grid world, and report them side by side."""
    _run(world, None, recipe, seed, out, reward_task, overwrite)


@verbs.command()
def split(
    bag: Annotated[Path, typer.Argument(help="A ROS 1 or ROS 2 bag with frames and commands.")],
    out: Out,
    topic: Topic = None,
    command_topic: CommandTopic = None,
    start: Annotated[
        float | None, typer.Option(help="Seconds after the first frame. [default: when the commands begin]")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How much to read.")] = 30,
    overwrite: Overwrite = False,
) -> None:
    """Split a fixed camera's picture into what the robot moves and what moves by itself."""
    if not (0 <= (start or 0) < math.inf and seconds > 0):
        raise UserError("--start must be a number from 0 up, and --seconds a number above 0.")

    from acci_deploy.staging import staged
    from acci_train.controllable.split import outputs
    from acci_train.controllable.split.clip import read_clip
    from acci_train.controllable.split.splitting import split_frames

    out = out.expanduser()
    with staged(out, outputs.OUTPUTS, overwrite) as scratch:
        clip = read_clip(bag, topic, command_topic, start, seconds)
        found = split_frames(clip.frames, clip.commands)
        outputs.write_split(scratch, bag, clip, found)
    print(f"Split {len(clip.frames)} frames.", *clip.notes, outputs.verdict(found), sep="\n")
    print(f"Report: {out / outputs.REPORT}")


def _run(
    world: str, model: str | None, recipe: str, seed: int, out: Path, reward_task: bool, overwrite: bool
) -> None:
    from statistics import mean

    from acci_deploy.settings import suggest
    from acci_train.controllable.grid.settings import load_recipe

    settings, out = load_recipe(recipe), out.expanduser()

    from acci_train.controllable.grid import experiment, worlds
    from acci_train.controllable.grid.learning import MODELS
    from acci_train.controllable.grid.reward_task import WORLD

    if model is not None and model not in MODELS:
        raise UserError(f"There is no model {model}. {suggest(model, list(MODELS))}")
    names = [model] if model else list(MODELS)
    measures, outcomes = experiment.run_experiment(
        worlds.World(world), names, settings, seed, out, reward_task and world == WORLD, overwrite
    )
    for name, measured in measures.items():
        print(f"{name}: the latents follow the agent with a score of {measured.score:.3f}.")
    for name, outcome in outcomes.items():
        print(f"{name}: {mean(outcome.steps):.1f} steps, {mean(outcome.collisions):.2f} collisions.")
    print(f"Report: {out / experiment.REPORT}")
