"""Chooses the device and number format, and shares the cores between the two learners."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest

# The batches are too small to feed more.
MOST_THREADS = 8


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


def _set_up_thread(threads: int) -> None:
    torch.get_num_threads()  # A thread's first call would otherwise adopt another thread's count later.
    torch.set_num_threads(threads)
    for kind in np.float32, np.float64:
        np.finfo(kind)  # Older NumPy works these out on first use, and warns if denormals are flushed.
    # The tails of a heat map are denormal numbers, on which some processors are many times slower.
    torch.set_flush_denormal(True)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set up the calling thread's arithmetic for learning, and give the caller its own back afterwards."""
    threads, flushed = torch.get_num_threads(), sys.float_info.min / 2 == 0
    _set_up_thread(count)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(flushed)


@contextmanager
def share_cores(cores: int | None, side_by_side: bool) -> Iterator[ThreadPoolExecutor]:
    """A thread for the VAE, with every core but the caller's. A caller that works alone gets them all."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = min(cores or usable, MOST_THREADS + side_by_side)
    with (
        using_threads(1 if side_by_side else cores),
        ThreadPoolExecutor(1, initializer=_set_up_thread, initargs=(max(cores - 1, 1),)) as others,
    ):
        yield others


def memory_bytes(device: torch.device) -> int:
    """All that this process could have there."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else "max"
    return machine if limit == "max" else min(machine, int(limit))


@contextmanager
def raising_memory_errors() -> Iterator[None]:
    """torch reports a lack of memory as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError from error
        raise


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
