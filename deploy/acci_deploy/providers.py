"""ONNX Runtime sessions on exactly the provider that was asked for."""

import os
import sys
import time
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path

import numpy as np

from acci_deploy.errors import UserError

# Its official wheels report to Microsoft, unless they are told not to before they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

SHORT_NAMES = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
USE_GPU_WHEEL = "In the robot-acci checkout, run: scripts/use-onnxruntime-gpu.sh"
_CUDA_CURE = (
    'Check that nvidia-smi works. To add the CUDA libraries, run: pip install "onnxruntime-gpu[cuda,cudnn]"'
)
_TRIAL_RUNS = 30


def fastest_provider(encoder: Path) -> str:
    """`cpu` or `cuda`, by trial where both start. On so small a network a GPU can be the slower."""
    if SHORT_NAMES["cuda"] not in onnxruntime.get_available_providers():
        return "cpu"
    seconds = {}
    for provider in SHORT_NAMES:
        with suppress(UserError):
            seconds[provider] = _time(open_session(encoder, provider))
    return min(seconds, key=seconds.__getitem__, default="cpu")


def open_session(path: Path, provider: str) -> onnxruntime.InferenceSession:
    """`provider` is `cpu`, `cuda` or one of ONNX Runtime's own names."""
    name = SHORT_NAMES.get(provider.lower(), provider)
    on_cuda, available = name == SHORT_NAMES["cuda"], onnxruntime.get_available_providers()
    if name not in available:
        cure = USE_GPU_WHEEL if on_cuda else "Choose one of them, or auto."
        raise UserError(f"This ONNX Runtime has no provider {name}, only {', '.join(available)}.\n{cure}")
    options = onnxruntime.SessionOptions()
    # These networks are too small to share out, and a pool's threads would spin between frames.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # TF32, CUDA's default, would round products to three digits and act differently from what export checked.
    settings = {"use_tf32": "0"} if on_cuda else {}
    cure = _CUDA_CURE if on_cuda else "Check the file, and the provider's driver and libraries."
    try:
        # It prints its complaints, which would spoil a command's JSON.
        with redirect_stdout(sys.stderr):
            if on_cuda:
                _load_cuda_wheels()
            session = onnxruntime.InferenceSession(path, options, [(name, settings)], enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise UserError(f"{name} cannot run {path}: {error}\n{cure}") from None
    # A provider that is installed but cannot load its libraries is dropped with only a log line.
    if session.get_providers()[0] != name:
        raise UserError(f"{name} is installed but did not start.\n{cure}")
    session.disable_fallback()  # Older releases ignore the argument, and would move to the CPU on an error.
    return session


@cache
def _load_cuda_wheels() -> None:
    """By itself, ONNX Runtime finds only a CUDA that is installed system-wide, not one that pip installed."""
    onnxruntime.preload_dlls()


def _time(session: onnxruntime.InferenceSession) -> float:
    inputs = {node.name: np.zeros(node.shape, np.uint8) for node in session.get_inputs()}
    clock = [time.perf_counter()]
    for _ in range(_TRIAL_RUNS):
        session.run(None, inputs)
        clock.append(time.perf_counter())
    return float(np.median(np.diff(clock)))
