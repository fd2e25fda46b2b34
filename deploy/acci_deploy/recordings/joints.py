"""The joint positions that a bag holds."""

from acci_deploy.errors import UserError
from acci_deploy.recordings.bag import Bag
from acci_deploy.recordings.messages import JOINT_STATE

JOINT_TOPIC = "/joint_states"


def choose_joint_topic(bag: Bag, name: str | None) -> str | None:
    """The named topic, or else /joint_states, or else the only one that ends so.

    The node's latents and commands can be JointStates of the same joints, so the type is not enough.
    """
    if name is not None:
        return bag.topic(name, [JOINT_STATE]).name
    names = [topic.name for topic in bag.of_type(JOINT_STATE) if topic.name.endswith(JOINT_TOPIC)]
    if JOINT_TOPIC in names:
        return JOINT_TOPIC
    if len(names) > 1:
        raise UserError(
            f"Joint positions could be on any of {', '.join(names)}. Choose one with --joint-topic."
        )
    return names[0] if names else None
