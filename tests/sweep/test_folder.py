import socket
from pathlib import Path

import pytest

from acci_deploy.errors import UserError
from acci_train.sweep.cluster import check_fit, check_reachable
from acci_train.sweep.folder import claimed, create_runs
from acci_train.sweep.result import RESULT_FILE, Result
from acci_train.sweep.running import unfinished
from acci_train.sweep.settings import Evaluation, Resources
from acci_train.sweep.worker import LOCK_FILE, work

STUDY = "recipes: [acci]\nseeds: [0, 1]\n"


@pytest.fixture
def out(tmp_path, plan_of):
    """A sweep whose first seed has finished."""
    plan, folder = plan_of(STUDY), tmp_path / "out"
    create_runs(plan, folder)
    Result(evaluation=plan.settings.evaluation, figures={}, shifts={}, curve=[]).save(folder / "acci/seed-0")
    return folder


@pytest.mark.parametrize(
    ("change", "left"),
    [("", [1]), ("resources: {cpus: 3}", [1]), ("evaluation: {pybullet_episodes: 7}", [0, 1])],
)
def test_a_run_is_finished_once_it_is_measured_as_the_file_asks(plan_of, out, change, left):
    assert [trial.seed for trial in unfinished(plan_of(STUDY + change), out)] == left


def test_a_torn_result_is_measured_again(plan_of, out):
    (out / "acci/seed-0" / RESULT_FILE).write_text('{"evalu')
    assert len(unfinished(plan_of(STUDY), out)) == 2


def test_a_run_that_fails_gives_its_error_and_keeps_its_log(out):
    (out / "acci/seed-1/checkpoint.pt").write_bytes(b"")
    (out / LOCK_FILE).touch()
    with claimed(out) as claim:
        reply = work(claim, Path("acci/seed-1"), Evaluation(), Resources(), None)
    assert "checkpoint.pt is damaged" in reply.error and reply.files is None
    assert "Traceback" in (out / "acci/seed-1/log.txt").read_text()


def test_runs_of_other_settings_do_not_pass_for_the_new_ones(plan_of, out):
    with pytest.raises(UserError, match="seed-0 was started with other settings"):
        unfinished(plan_of(STUDY + "set: {sac.discount: 0.5}"), out)


def test_a_folder_takes_one_sweep_at_a_time_and_nothing_else(tmp_path):
    with claimed(tmp_path / "out") as first:
        with pytest.raises(UserError, match="Another sweep is running"), claimed(tmp_path / "out"):
            pass
        assert first.is_here()
    with claimed(tmp_path / "out") as second:
        assert second.is_here() and not first.is_here()
    with pytest.raises(UserError, match="no sweep made it"), claimed(tmp_path):
        pass


def test_one_node_must_have_all_that_a_run_asks_for():
    nodes = [{"CPU": 8, "memory": 4e9}, {"CPU": 2, "GPU": 1, "memory": 16e9}]
    check_fit(Resources(cpus=2, gpus=0.5, memory_gb=10), nodes)
    for too_much in (Resources(cpus=4, gpus=1), Resources(memory_gb=17)):
        with pytest.raises(UserError, match="the nodes have only 8 CPUs, 0 GPUs and 4 GB; 2 CPUs"):
            check_fit(too_much, nodes)


def test_an_address_where_nothing_listens_is_refused_before_ray_starts():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UserError, match=f"no Ray cluster at {address}"):
            check_reachable(address)
