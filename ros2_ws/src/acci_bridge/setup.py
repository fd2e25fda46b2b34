import os
from pathlib import Path

from setuptools import setup

SHARE = "share/acci_bridge"
# With --symlink-install this file is run through a link in the build folder.
SOURCE = Path(__file__).resolve().parent
EXAMPLE = SOURCE.parent.parent.parent / "examples" / "cartpole"


def shared(folder: Path, target: str, pattern: str = "*") -> list[tuple[str, list[str]]]:
    """The files under `folder` as data files. colcon takes only relative paths."""
    return [
        (str(Path(SHARE, target, path.parent.relative_to(folder))), [os.path.relpath(path, SOURCE)])
        for path in sorted(folder.rglob(pattern))
        if path.is_file()
    ]


setup(
    name="acci_bridge",
    version="0.1.0",
    packages=["acci_bridge", "acci_bridge.transport"],
    package_data={"acci_bridge.transport": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/acci_bridge"]),
        (SHARE, ["package.xml"]),
        *shared(SOURCE / "launch", "launch", "*.py"),
        *shared(SOURCE / "config", "config"),
        *shared(SOURCE / "acci_bridge" / "transport", "config", "*.xml"),
        *shared(EXAMPLE, "examples/cartpole"),
    ],
    entry_points={
        "console_scripts": [
            "policy_node = acci_bridge.policy_node:main",
            "sim_node = acci_bridge.sim_node:main",
            "watchdog_node = acci_bridge.watchdog_node:main",
        ]
    },
)
