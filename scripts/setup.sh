#!/usr/bin/env bash
# Makes .venv with everything that training and the tests need. Safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

apt_install() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

if command -v apt-get > /dev/null; then
  needed=()
  for library in libosmesa6 libegl1 libgl1; do
    dpkg -s "$library" &> /dev/null || needed+=("$library")
  done
  "$python" -c "import ensurepip" 2> /dev/null || needed+=(python3-venv)
  # PyBullet has wheels only up to Python 3.11, and is compiled on later ones.
  if "$python" -c "import sys; sys.exit(sys.version_info < (3, 12))"; then
    dpkg -s g++ python3-dev &> /dev/null || needed+=(g++ python3-dev)
  fi
  [ ${#needed[@]} = 0 ] || apt_install "${needed[@]}"
fi

[ -x .venv/bin/pip ] || "$python" -m venv .venv
torch=torch==2.13.0
if [ "$(uname)" = Linux ] && ! nvidia-smi &> /dev/null; then
  # Linux's default build brings gigabytes of CUDA libraries. It is the fallback where this one is out of reach.
  .venv/bin/pip install -q --retries 0 --no-deps "$torch" --index-url https://download.pytorch.org/whl/cpu || true
fi
.venv/bin/pip install -q "$torch" -e ".[train,explain,sweep,dev]"
