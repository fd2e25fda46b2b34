"""The checks that `robot-acci doctor` makes for training."""

from collections.abc import Iterator

from acci_deploy.doctor.findings import Finding
from acci_deploy.gpu import has_nvidia_gpu
from acci_train.sim import gl


def renderer() -> Iterator[Finding]:
    version, driver = gl.import_mujoco().__version__, gl.describe()
    yield Finding("ok", f"MuJoCo {version} draws through {driver}")
    if has_nvidia_gpu() and "NVIDIA" not in driver:
        cure = (
            "Unset MUJOCO_GL, and install the driver's EGL. A container needs NVIDIA_DRIVER_CAPABILITIES=all."
        )
        yield Finding("note", "It does not draw on the NVIDIA GPU.", cure)


def devices() -> Iterator[Finding]:
    import torch

    from acci_train import hardware

    device = hardware.choose_device("auto")
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"
    numbers = "bfloat16" if hardware.has_bfloat16(device) else "float32"
    memory = f"{hardware.memory_bytes(device) / 2**30:.0f} GiB"
    yield Finding("ok", f"torch {torch.__version__} trains on {name} in {numbers}, with {memory}")
    if has_nvidia_gpu() and device.type != "cuda":
        cure = (
            f"Update the driver to one for CUDA {torch.version.cuda}, and check CUDA_VISIBLE_DEVICES."
            if torch.version.cuda
            else "This is torch's CPU build. Run: pip install --force-reinstall torch"
        )
        yield Finding("problem", "torch cannot use the NVIDIA GPU.", cure)
