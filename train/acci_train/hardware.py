"""Chooses the device and number format, and shares the cores between the two learners."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import numpy as np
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


def upload(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """An array as a tensor on `device`, with reals as float32. The host does not wait for a GPU."""
    tensor = torch.from_numpy(array.astype(np.float32) if array.dtype == np.float64 else array)
    return tensor.to(device, non_blocking=True)


def use_threads(count: int) -> None:
    """Set up the calling thread's arithmetic."""
    torch.get_num_threads()  # A thread's first call would otherwise adopt another thread's count later.
    torch.set_num_threads(count)
    # The tails of a heat map are denormal numbers, on which some processors are many times slower.
    torch.set_flush_denormal(True)


def other_cores(cores: int | None) -> ThreadPoolExecutor:
    """A thread for the VAE. SAC's small networks and the renderer gain nothing from a second core."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(max((cores or usable) - 1, 1), 8)
    return ThreadPoolExecutor(1, initializer=use_threads, initargs=(threads,))


class Conveyor:
    """Carries batches from one thread to a loop on another, which ends when the `with` block does."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Any] = SimpleQueue()
        self.put = self._queue.put

    def __enter__(self) -> "Conveyor":
        return self

    def __exit__(self, *_: object) -> None:
        self.put(None)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._queue.get, None)
