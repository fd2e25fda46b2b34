"""The commands that a bag holds."""

import re
from array import array
from typing import Any

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.manifest import Action, Manifest
from acci_deploy.recordings.bag import Bag
from acci_deploy.recordings.messages import FLOAT, FLOAT_ARRAY, JOINT_STATE, TWIST, TWIST_STAMPED, Topic

COMMAND_TOPIC = "/acci_policy/command"
COMMAND_TYPES = FLOAT_ARRAY, FLOAT, JOINT_STATE, TWIST, TWIST_STAMPED
_COMMAND_NAME = re.compile(r".*[/_](commands?|cmd)")


def choose_commands(bag: Bag, name: str | None, manifest: Manifest | None) -> Topic | None:
    """The named topic, or the node's, or else the only one that is named like commands and fits."""
    if name is not None:
        topic = bag.topic(name, COMMAND_TYPES)
        if command_values(bag.first(topic.name), manifest) is None:
            if manifest is None:
                raise UserError(f"{topic.name} holds no numbers.")
            joints = ", ".join(action.joint for action in manifest.actions)
            raise UserError(
                f"{topic.name} does not hold one value for each of the bundle's joints: {joints}."
            )
        return topic
    named = [topic for topic in bag.of_type(*COMMAND_TYPES) if _COMMAND_NAME.fullmatch(topic.name)]
    fitting = [topic for topic in named if command_values(bag.first(topic.name), manifest) is not None]
    fitting = [topic for topic in fitting if topic.name.endswith(COMMAND_TOPIC)] or fitting
    if len(fitting) > 1:
        names = ", ".join(topic.name for topic in fitting)
        bag.notes.append(f"Commands could be on any of {names}. Choose one with --command-topic.")
    return fitting[0] if len(fitting) == 1 else None


def command_values(message: Any, manifest: Manifest | None) -> list[float] | None:
    """A value for each of the manifest's actions, or None if the message does not have them.

    Without a manifest, every number that it holds.
    """
    count = len(manifest.actions) if manifest else None
    twist = getattr(message, "twist", message)
    if hasattr(twist, "linear"):
        values = [getattr(part, axis) for part in (twist.linear, twist.angular) for axis in "xyz"][:count]
    elif hasattr(message, "effort"):
        values = _joint_commands(message, manifest.actions if manifest else [])
    else:
        values = list(np.atleast_1d(message.data)) if message is not None else []
    return values if values and count in (None, len(values)) else None


def read_commands(bag: Bag, topic: str, manifest: Manifest | None) -> list[tuple[int, list[float]]]:
    """A topic's finite commands with their log times, in order."""
    logged = ((item.log_ns, command_values(item.message, manifest)) for item in bag.read(topic))
    return sorted((log_ns, values) for log_ns, values in logged if values and np.isfinite(values).all())


def _joint_commands(message: Any, actions: list[Action]) -> list[float]:
    """Each action from the field of its mode, by name. Failing that, whichever field is filled."""
    filled = list(message.effort) or list(message.velocity) or list(message.position)
    try:
        rows = [(list(getattr(message, a.mode)) or filled, message.name.index(a.joint)) for a in actions]
        return [numbers[index] for numbers, index in rows] or filled
    except (ValueError, IndexError):
        return filled


class CommandLog:
    """A topic's commands with their log times."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._logs_ns, self._values = array("q"), array("d")

    def add(self, log_ns: int, message: Any) -> None:
        if (values := command_values(message, self._manifest)) is not None:
            self._logs_ns.append(log_ns)
            self._values.extend(values)

    def answering(self, logs_ns: np.ndarray) -> np.ndarray:
        """The command (steps, actions) that answered each frame logged at `logs_ns`, or NaN.

        A small command can reach the recorder ahead of the large frame that caused it, so the search starts
        a quarter of a control period early.
        """
        period_ns = round(1e9 / self._manifest.control_rate_hz)
        values = np.reshape(self._values, (-1, len(self._manifest.actions)))
        times = np.array([*self._logs_ns, np.iinfo(np.int64).max])
        order = np.argsort(times, kind="stable")
        first = order[np.searchsorted(times[order], logs_ns - period_ns // 4)]
        first[times[first] >= logs_ns + period_ns] = -1
        return np.vstack([values, np.full(values.shape[1], np.nan)])[first]
