"""Chooses the device and number format, and shares the cores between the two learners."""

import os

import torch

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest


def choose_device(name: str) -> torch.device:
    if name not in (known := ["auto", "cpu", "cuda"]):
        raise UserError(f"There is no device {name}. {suggest(name, known)}")
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError(f"--device cuda needs an NVIDIA GPU, and torch {torch.__version__} finds none.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def use_threads(count: int) -> None:
    """Set up the calling thread's arithmetic."""
    torch.get_num_threads()  # A thread's first call would otherwise adopt another thread's count later.
    torch.set_num_threads(count)
    # The tails of a heat map are denormal numbers, on which some processors are many times slower.
    torch.set_flush_denormal(True)


def spare_cores() -> int:
    """Cores for the VAE. SAC's small networks and the renderer share one, and gain nothing from more."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(max(cores - 1, 1), 8)
