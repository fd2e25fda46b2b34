BIN := .venv/bin
RUN ?= runs/cartpole-0
# Options for the demo's training, such as "--scale 0.1".
TRAIN ?=

.PHONY: setup demo test lint type format build lock

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt scripts/setup.sh
	scripts/setup.sh
	touch $@

demo: setup
	$(BIN)/robot-acci train --out $(RUN) $(if $(wildcard $(RUN)/run.yaml),--resume,$(TRAIN))
	$(BIN)/robot-acci eval $(RUN)/bundle --sim pybullet --suite plain --video $(RUN)/pybullet.gif --overwrite
	@echo "Watch it: $(RUN)/pybullet.gif"

test: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

type: setup
	$(BIN)/mypy

format: setup
	$(BIN)/ruff check --fix --exit-zero -q .
	$(BIN)/ruff format .

build: setup
	rm -f dist/robot_acci-*
	$(BIN)/python -m build --quiet

# Keeps each pin that still fits. UPGRADE=--upgrade moves them all. colcon and torch each choose their setuptools.
lock:
	uv pip compile --quiet --universal --python-version 3.10 --no-annotate $(UPGRADE) \
		pyproject.toml scripts/ros-wheels.txt scripts/colcon.txt --all-extras --no-emit-package setuptools \
		--custom-compile-command "make lock" --output-file constraints.txt
