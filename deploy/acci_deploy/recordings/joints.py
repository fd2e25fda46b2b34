"""The joint positions that a bag holds."""

JOINT_TOPIC = "/joint_states"
