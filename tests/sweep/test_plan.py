from pathlib import Path

import pytest

from acci_deploy.errors import UserError
from acci_train.recipes import load_recipe
from acci_train.sweep.plan import load_plan


def test_every_recipe_meets_every_setting_and_seed(plan_of):
    plan = plan_of("""
        recipes: [acci, {name: wide, recipe: acci, set: {sac.hidden: 300}}]
        seeds: [4, 7]
        set: {sac.hidden: 20, sac.batch_size: 10}
        grid: {sac.discount: [0.9, 0.95], sac.learning_rate: [1e-3]}
    """)
    found = [(trial.seed, trial.recipe.sac.hidden, trial.recipe.sac.discount) for trial in plan.trials]
    assert found == [
        (seed, hidden, discount) for seed in (4, 7) for hidden in (20, 300) for discount in (0.9, 0.95)
    ]
    last = plan.trials[-1]
    assert (last.recipe.sac.batch_size, last.recipe.sac.learning_rate) == (10, 0.001)
    assert last.variant == "wide, sac.discount=0.95, sac.learning_rate=0.001"
    assert last.path == Path("wide/sac.discount=0.95/sac.learning_rate=0.001/seed-7")


def test_paths_are_relative_to_the_file_and_scale_is_that_of_train(plan_of, tmp_path):
    (tmp_path / "mon idée.yaml").write_text("sac: {hidden: 33}")
    (trial,) = plan_of("\ufeffrecipes:\r\n- mon idée.yaml\r\nseeds: [0]\r\nscale: 5e-1\r\n").trials
    assert trial.recipe == load_recipe("acci", ["sac.hidden=33"], 0.5)
    assert (trial.variant, trial.path) == ("mon idée", Path("mon_idée/seed-0"))


def test_an_accent_gives_one_folder_however_it_is_encoded(plan_of):
    assert plan_of("recipes: [{name: ide\u0301e, recipe: acci}]").trials[0].path == Path("idée/seed-0")


@pytest.mark.parametrize("name", ["..", "../up", "/root"])
def test_a_name_stays_inside_the_folder(plan_of, name):
    path = plan_of(f"recipes: [{{name: {name}, recipe: acci}}]").trials[0].path
    assert len(path.parts) == 2 and not path.is_absolute() and ".." not in path.parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: [0]", "recipes: missing"),
        ("recipes: [acci]\nseed: 1", "Did you mean seeds"),
        ("recipes: [acci]\nseeds: [1, 1]", "listed twice"),
        ("recipes: [acci, acci]", "two rows would share the folder of acci"),
        ("recipes: [{name: a b, recipe: acci}, {name: A/b, recipe: acci}]", "would share the folder"),
        ("recipes: [accci]", "Did you mean acci"),
        ("recipes: [acci]\ngrid: {sac.discont: [0.9]}", "Did you mean sac.discount"),
        ("recipes: [acci]\ngrid: {sac.discount: [0.9, 2]}", "in acci, sac.discount=2"),
        ("recipes: [acci]\ngrid: {sac.discount: []}", "at least 1 item"),
        ("recipes: [acci]\ngrid: {sac.hidden: [8]}\nset: {sac.hidden: 9}", "both grid and set"),
        ("recipes: [acci]\nevaluation: {suite: plan}", "Did you mean plain"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(plan_of, text, message):
    with pytest.raises(UserError, match=message):
        plan_of(text)


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parents[2].glob("sweeps/*.yaml")), ids=lambda file: file.stem
)
def test_no_two_rows_of_a_shipped_sweep_are_the_same(file):
    plan = load_plan(file)
    recipes = {trial.variant: trial.recipe.model_dump_json() for trial in plan.trials}
    assert len(set(recipes.values())) == len(recipes) > 1
    assert len(plan.settings.seeds) > 1
