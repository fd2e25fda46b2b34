"""Whether the machine has a GPU, whatever the installed libraries can use."""

from pathlib import Path


def has_nvidia_gpu() -> bool:
    return any(Path("/dev").glob("nvidia[0-9]*"))


def has_gpu() -> bool:
    return has_nvidia_gpu() or any(Path("/dev/dri").glob("renderD*"))
