#!/usr/bin/env bash
# Replaces ONNX Runtime's CPU wheel with a CUDA one that is no newer, for the Python given (default: python3).
set -euo pipefail
python=${1:-python3}
wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT
export ORT_DISABLE_TELEMETRY=1
version=$("$python" -c "import onnxruntime; print(onnxruntime.__version__)")

# Downloaded first, so that a platform with no such wheel keeps the runtime that it has.
"$python" -m pip download -q --no-deps -d "$wheels" "onnxruntime-gpu<=$version"
# The two wheels own the same files, so both must go before one comes back.
"$python" -m pip uninstall -q -y onnxruntime onnxruntime-gpu
"$python" -m pip install -q "$wheels"/*.whl
"$python" -c "import onnxruntime; print('Providers:', *onnxruntime.get_available_providers())"
