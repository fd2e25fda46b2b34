"""A step record that ends with the action that was applied.

The actor reads its past actions, and is told what the motor really got: the safe action while disarmed, the
capped one under a cap. `replay` needs those to act as the node did.
"""

from collections.abc import Iterable

from acci_deploy.step_record import StepRecord


def with_applied(record: StepRecord, applied: Iterable[float]) -> list[float]:
    return [*record.to_data(), *map(float, applied)]


def split_actions(record: StepRecord, count: int) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """The policy's own action and the applied one, or None if the record is not of `count` actions."""
    if len(record.action) not in (count, 2 * count):
        return None
    return record.action[:count], record.action[-count:]
