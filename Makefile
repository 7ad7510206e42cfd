SHELL := bash
.PHONY: setup demo demo-checkpoint test lint docs lock

EXTRAS := dev
RUN := . install/env.bash &&

setup: install/env.bash

# Python files are linked into install/, so only a new or deleted one needs another build.
install/env.bash: scripts/setup pyproject.toml constraints.txt CMakeLists.txt package.xml \
		$(wildcard msg/*) config launch $(shell find drivor_ros -type d ! -name __pycache__)
	scripts/setup $(EXTRAS)

demo: setup
	$(RUN) drivor demo --ros

RECORD := $(RUN) drivor sim record
TRAIN := $(RUN) drivor train --rate 10 --batch-size 64 --optimiser muon --grid-mask 0 --dropout 0 \
	--stochastic-depth 0 --acceleration-noise 1 --validation 0.02

# First it learns to see and drive; then to recover from states that the expert never gets into.
demo-checkpoint: setup
	rm -rf build/demo
	$(RECORD) --out build/demo/plain --seeds 0:2000 --seconds 6 --rate 2.5
	$(RECORD) --out build/demo/rough --seeds 2000:3800 --seconds 3 --rate 3.3 --rough
	$(TRAIN) build/demo/plain --out build/demo/first --start scratch --epochs 18 \
		--learning-rate 3e-3 --herding 0.7
	$(TRAIN) build/demo/plain/seed_00* build/demo/rough --out build/demo/second \
		--start build/demo/first/model.safetensors --epochs 3 --learning-rate 1.5e-3
	$(RUN) drivor weights convert build/demo/second drivor_ros/network/demo.safetensors --force \
		--simulator-only --default steadiness=4

test: setup
	$(RUN) python -m pytest $(ARGS)

lint: setup
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

docs: setup
	$(RUN) python docs/generate.py && python docs/chart.py

# From a new environment: `rm -rf .venv install && : > constraints.txt && make lock` upgrades all.
lock: setup
	echo '# The versions that CI tests with, on Python 3.11, from `make lock`.' > constraints.txt
	$(RUN) pip freeze --local --exclude-editable --exclude drivor_ros >> constraints.txt
