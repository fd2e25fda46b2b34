"""Typed settings as described ROS parameters."""

from array import array
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from acci_deploy.errors import UserError
from acci_deploy.settings import Settings, SettingsT, suggest, validate


def declare(node: Any, kind: type[Settings], changeable: Callable[[], bool] = lambda: False) -> None:
    """Declare a parameter for each field. A change is refused unless it would take effect."""
    names = list(kind.model_fields)
    # ROS ignores a misspelt parameter, and that could be the cap.
    for name in node._parameter_overrides:
        if name not in names and not node.has_parameter(name) and not name.startswith("qos_overrides."):
            raise UserError(f"There is no parameter {name}. {suggest(name, names)}")
    for name, field in kind.model_fields.items():
        # ROS's own typing would refuse 60 where it expects 60.0.
        descriptor = ParameterDescriptor(description=field.description or "", dynamic_typing=True)
        node.declare_parameter(name, field.default, descriptor)

    def check(parameters: list[Any]) -> Any:
        if changeable() or not any(parameter.name in names for parameter in parameters):
            return SetParametersResult(successful=True)
        reason = "Parameters are read once, when the node is configured. Restart it, or clean it up first."
        return SetParametersResult(successful=False, reason=reason)

    node.add_on_set_parameters_callback(check)


def read(node: Any, kind: type[SettingsT]) -> SettingsT:
    values = {name: node.get_parameter(name).value for name in kind.model_fields}
    values = {name: list(value) if isinstance(value, array) else value for name, value in values.items()}
    return validate(kind, values, f"The configuration of {node.get_name()}")
