"""Wheels that own the same files, which pip installs over one another without a word."""

import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distributions

from acci_deploy.doctor.findings import Finding

# Each family, best first.
_FAMILIES = {
    "ONNX Runtime": [
        *(
            f"onnxruntime-{build}"
            for build in ("gpu", "openvino", "rocm", "migraphx", "directml", "training")
        ),
        "onnxruntime",
    ],
    "OpenCV": [f"opencv{extra}-python{screen}" for extra in ("-contrib", "") for screen in ("", "-headless")],
}


def check() -> Iterator[Finding]:
    # A wheel in another folder, such as the system's, is only hidden.
    folders = defaultdict(set)
    for wheel in distributions():
        folders[wheel.locate_file("")].add(re.sub(r"[_.]", "-", (wheel.name or "").lower()))
    for library, family in _FAMILIES.items():
        for names in folders.values():
            if len(clashing := [name for name in family if name in names]) > 1:
                yield Finding(
                    "problem",
                    f"{' and '.join(clashing)} overwrite each other's copy of {library}.",
                    f"Run: pip uninstall -y {' '.join(clashing)} && pip install {clashing[0]}",
                )
    yield Finding("ok", f"NumPy {import_module('numpy').__version__}")
    yield Finding("ok", f"OpenCV {import_module('cv2').__version__}")
