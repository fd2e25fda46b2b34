"""Joins a Ray cluster, or starts one that keeps to this machine, and shares runs out over it."""

import logging
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from acci_deploy.errors import UserError
from acci_train.sweep.plan import Trial
from acci_train.sweep.settings import Evaluation, Resources
from acci_train.sweep.worker import Claim, Files, pack, unpack, work

# Times that a run is started again after losing its process or its node.
RETRIES = 3


@contextmanager
def connected(address: str | None) -> Iterator[list[dict[str, float]]]:
    """Gives each node's resources."""
    if address and address != "auto":
        check_reachable(address)
    with ExitStack() as stack:
        options: dict[str, Any] = {"address": address}
        if not address:
            home = Path(stack.enter_context(TemporaryDirectory(prefix="robot-acci-")))
            stack.enter_context(patch.dict(os.environ, _private_environment(home)))
            options = {"address": "local", "include_dashboard": False, "object_store_memory": 10**8}
        import ray  # It reads the environment as it is imported.

        try:
            ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # A start that times out on a busy machine raises nothing narrower.
            where = f"join the cluster at {address}" if address else "start"
            raise UserError(f"Ray cannot {where}: {error}") from None
        stack.callback(ray.shutdown)
        yield [node["Resources"] for node in ray.nodes() if node["Alive"]]


def check_fit(resources: Resources, nodes: list[dict[str, float]]) -> None:
    """Ray would wait for ever for a node that is big enough."""
    wanted = {"CPU": resources.cpus, "GPU": resources.gpus, "memory": 1e9 * resources.memory_gb}
    if not any(all(node.get(name, 0) >= amount for name, amount in wanted.items()) for node in nodes):
        offered = "; ".join(dict.fromkeys(map(_describe, nodes)))
        raise UserError(
            f"A run asks for {_describe(wanted)}, and the nodes have only {offered}. Lower --cpus, --gpus or "
            "the file's resources. If the cluster adds nodes on demand, give --autoscale."
        )


def run_trials(
    trials: list[Trial], claim: Claim, evaluation: Evaluation, resources: Resources
) -> Iterator[tuple[Trial, str | None]]:
    """Gives each trial as it ends, with its error if it failed."""
    import ray

    # One process a run, so that none inherits another's threads, GL context or GPU memory.
    remote = ray.remote(
        num_cpus=resources.cpus,
        num_gpus=resources.gpus,
        memory=round(1e9 * resources.memory_gb) or None,
        max_calls=1,
        max_retries=RETRIES,
    )(work)

    def submit(trial: Trial, files: Files | None = None) -> Any:
        return remote.remote(claim, trial.path, evaluation, resources, files)

    running = {submit(trial): trial for trial in trials}
    while running:
        (ended,), _ = ray.wait(list(running))
        trial = running.pop(ended)
        folder = claim.folder / trial.path
        try:
            reply = ray.get(ended)
        except ray.exceptions.RayError as error:
            yield trial, str(getattr(error, "cause", error))
            continue
        if reply is None:
            running[submit(trial, pack(folder))] = trial
            continue
        if reply.files:
            unpack(reply.files, folder)
        yield trial, reply.error


def check_reachable(address: str) -> None:
    """Ray would retry for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it is not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(
            f"There is no Ray cluster at {address}: {error}. Give the one that `ray start --head` printed."
        ) from None


def _private_environment(home: Path) -> dict[str, str]:
    # Without this file in its home, Ray asks three clouds' metadata servers where it is, reporting or not.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this is what keeps Ray on the loopback.
        "RAY_worker_niceness": "0",  # At Ray's low priority, any other program would eat a run's time budget.
    }


def _describe(node: dict[str, float]) -> str:
    return (
        f"{node.get('CPU', 0):g} CPUs, {node.get('GPU', 0):g} GPUs and {node.get('memory', 0) / 1e9:.3g} GB"
    )
