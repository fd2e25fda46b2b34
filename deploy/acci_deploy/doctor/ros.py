"""Whether ROS 2 can run in this Python and carry camera frames. It starts no node, so it sends nothing."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from acci_deploy.doctor.findings import Finding
from acci_deploy.live.transport import PROFILE_VARIABLES, shipped_profile

_MIB = 2**20
_FRAME_BYTES = 1280 * 720 * 3
# The shipped profile takes 32 MiB in each of the camera, the node and the watchdog.
_SHARED_MEMORY_MIB = 128
_SHARED_MEMORY, _SOCKET_BUFFER = Path("/dev/shm"), Path("/proc/sys/net/core/rmem_max")
_PROBE = "import rclpy.node, sensor_msgs.msg; print(rclpy.get_rmw_implementation_identifier())"
_SOURCE = "Source ROS 2's setup.bash, in an environment made from its Python with --system-site-packages."


def check() -> Iterator[Finding]:
    distro = os.environ.get("ROS_DISTRO", "")
    if not find_spec("rclpy"):
        yield Finding("note", "ROS 2 was not found. Only the node needs it.", _SOURCE)
        return
    # A middleware that is not installed ends the process that asks for it.
    probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True)
    if probe.returncode:
        yield _failure(probe.stderr)
        return
    middleware = probe.stdout.split()[-1]
    yield Finding("ok", " ".join(filter(None, ["ROS 2", distro, "on", middleware])))
    if distro in ("humble", "iron", "jazzy", "kilted") and not version("numpy").startswith("1."):
        yield Finding(
            "problem", f"The packages of {distro} are built for NumPy 1.", 'Run: pip install . "numpy<2"'
        )
    if "fastrtps" in middleware:
        yield from (_shared_memory(), _profile())
    elif "cyclonedds" in middleware:
        yield _socket_buffer()


def _failure(log: str) -> Finding:
    if (chosen := os.environ.get("RMW_IMPLEMENTATION")) and chosen in log:
        return Finding("problem", f"{chosen} does not load.", "Install it, or unset RMW_IMPLEMENTATION.")
    causes = [line for line in log.splitlines() if "Error" in line]
    return Finding("problem", f"ROS 2 does not load in this Python. {''.join(causes[-1:])}", _SOURCE)


def _shared_memory() -> Finding:
    free_mib = shutil.disk_usage(_SHARED_MEMORY).free // _MIB if _SHARED_MEMORY.is_dir() else 0
    text = f"{_SHARED_MEMORY} has {free_mib} MiB free"
    if free_mib >= _SHARED_MEMORY_MIB:
        return Finding("ok", text)
    cure = "Give a container --shm-size=512m. `fastdds shm clean` frees what killed nodes left."
    return Finding("problem", f"{text}, and the nodes need {_SHARED_MEMORY_MIB}.", cure)


def _profile() -> Finding:
    export = (
        f"export {PROFILE_VARIABLES[0]}=$(ros2 pkg prefix --share acci_bridge)/config/{shipped_profile()}"
    )
    if not (path := next(filter(None, map(os.environ.get, PROFILE_VARIABLES)), None)):
        return Finding(
            "note",
            "A best-effort camera started from this shell would lose large frames. A reliable one works.",
            f"Before starting it, run: {export}",
        )
    try:
        sizes = [int(size.text or 0) for size in ElementTree.parse(path).iterfind(".//{*}segment_size")]
    except (OSError, ValueError, ElementTree.ParseError) as error:
        return Finding("problem", f"The Fast DDS profile {path} cannot be read: {error}", f"Run: {export}")
    if max(sizes, default=0) < _FRAME_BYTES:
        return Finding(
            "note",
            f"The Fast DDS profile {path} has no shared memory that holds a 720p frame.",
            f"Add the transport of acci_bridge's {shipped_profile()}, or make the camera publish reliably.",
        )
    return Finding("ok", f"The Fast DDS profile {path} has {max(sizes) // _MIB} MiB of shared memory")


def _socket_buffer() -> Finding:
    size = int(_SOCKET_BUFFER.read_text()) if _SOCKET_BUFFER.exists() else 0
    text = f"A socket may buffer {size // 1024} KiB"
    if size >= _FRAME_BYTES:
        return Finding("ok", text)
    return Finding(
        "note",
        f"{text}, less than a 720p frame, so large frames can be lost.",
        "Run: sudo sysctl -w net.core.rmem_max=16777216, and raise Cyclone DDS's SocketReceiveBufferSize.",
    )
