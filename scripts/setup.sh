#!/usr/bin/env bash
# Makes .venv with everything that training and the tests need, at the pinned versions. Safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

python_is_at_least() { "$python" -c "import sys; sys.exit(sys.version_info < (3, $1))"; }

if ! python_is_at_least 10; then
  echo "robot-acci needs Python 3.10 or later. Name one, as in: PYTHON=python3.12 make setup" >&2
  exit 1
fi
packages=(libosmesa6 libegl1 libgl1)
"$python" -c "import ensurepip" 2> /dev/null || packages+=(python3-venv)
if python_is_at_least 12; then
  echo "PyBullet has wheels only up to Python 3.11, so it will be compiled, which takes several minutes."
  packages+=(g++ python3-dev)
fi
scripts/apt-install.sh "${packages[@]}"

[ -x .venv/bin/pip ] || "$python" -m venv .venv
if [ "$(uname)" = Linux ] && ! nvidia-smi &> /dev/null; then
  # Linux's default build brings gigabytes of CUDA libraries. It is the fallback where this one is out of reach.
  cpu_torch=(.venv/bin/pip install -q --no-deps "$(grep -o '^torch==[0-9.]*' constraints.txt)+cpu")
  "${cpu_torch[@]}" 2> /dev/null ||
    "${cpu_torch[@]}" --retries 0 --index-url https://download.pytorch.org/whl/cpu || true
fi
echo "Installing robot-acci in .venv"
.venv/bin/pip install -q -c constraints.txt -e ".[train,explain,sweep,dev]"
