"""A task's Python rewards. A file that came with a bundle or a run is never run unless the user names it."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import ModuleType

from acci_deploy.errors import UserError

# `--reward-code` sets this, so that it reaches every task of the process and of its workers.
NAMED_FILE = "ROBOT_ACCI_REWARD_CODE"


class RewardCode:
    def __init__(self, path: Path, trusted: bool) -> None:
        named = os.environ.get(NAMED_FILE)
        self.path, self.may_run = Path(named).expanduser() if named else path, trusted or bool(named)
        if not self.path.is_file():
            raise UserError(f"the reward code {self.path} does not exist.")
        self.text = self.path.read_bytes()

    def function(self, name: str) -> Callable[..., object]:
        if not callable(function := getattr(self._module, name, None)):
            raise UserError(f"{self.path} has no function {name}.")
        return function

    @cached_property
    def _module(self) -> ModuleType:
        if not self.may_run:
            raise UserError(
                "This task's reward is Python code, which runs only when you name it. "
                f"Read {self.path}, and if you trust it, add: --reward-code {self.path}"
            )
        module = sys.modules["acci_reward"] = ModuleType("acci_reward")
        module.__file__ = str(self.path)
        try:
            # Not an import, which would leave a cache of bytecode in the bundle and might run a stale one.
            exec(compile(self.text, self.path, "exec"), vars(module))
        except Exception as error:
            raise UserError(f"{self.path} failed to load: {error!r}") from None
        return module
