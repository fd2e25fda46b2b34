"""What stands between a policy and a motor. docs/safety.md lists the rules."""

from acci_deploy.safety.faults import Fault
from acci_deploy.safety.guard import Guard
from acci_deploy.safety.settings import GuardSettings

__all__ = ["Fault", "Guard", "GuardSettings"]
