"""Why a message gives no picture."""

from acci_deploy.errors import UserError


class UnreadableFrame(UserError):
    """A frame that is short, too large, does not decode or has an unknown encoding. Count it and carry on."""


class DepthFrame(UserError):
    """A depth image. No frame on its topic will be of use."""

    def __init__(self, encoding: str) -> None:
        super().__init__(f"depth ({encoding}) is not a camera image")
