"""Which of ONNX Runtime's providers really start."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from acci_deploy.doctor.findings import Finding
from acci_deploy.gpu import has_nvidia_gpu
from acci_deploy.providers import SHORT_NAMES, USE_GPU_WHEEL, onnxruntime, open_session


def check() -> Iterator[Finding]:
    # Azure's provider is in every wheel, and runs nothing on this machine.
    installed = [name for name in onnxruntime.get_available_providers() if "Azure" not in name]
    yield Finding("ok", f"ONNX Runtime {onnxruntime.__version__} has {', '.join(installed)}")
    network = Path(str(files("onnxruntime.datasets") / "sigmoid.onnx"))
    for short, name in SHORT_NAMES.items():
        if name in installed:
            open_session(network, name)
            yield Finding("ok", f"{short} starts")
    if has_nvidia_gpu() and SHORT_NAMES["cuda"] not in installed:
        yield Finding(
            "note", "Policies cannot use the NVIDIA GPU. The CPU is often the faster.", USE_GPU_WHEEL
        )
