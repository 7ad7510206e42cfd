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
TRAIN := $(RUN) drivor train --rate 10 --batch-size 32 --devices 2 --optimiser muon --grid-mask 0 \
	--dropout 0 --stochastic-depth 0 --acceleration-noise 3 --validation 0.02 \
	--demonstrations --candidates-per-step 16 --variants 0.4

# First it learns on the drives of a driver with lapses; then on its own drives too.
demo-checkpoint: setup
	rm -rf build/demo
	$(RECORD) --out build/demo/rough --seeds 0:360 --seconds 60 --rate 2.5 --rough
	$(TRAIN) build/demo/rough --out build/demo/first --start scratch --epochs 11 \
		--learning-rate 3e-3 --architecture '{"candidates": 64}'
	$(RECORD) --out build/demo/own --seeds 1000:1070 --seconds 45 --rate 3.3 \
		--driver planner --checkpoint build/demo/first --precision fp32 --camera-only
	$(TRAIN) build/demo/rough build/demo/own --out build/demo/second --rig bags \
		--start build/demo/first/model.safetensors --epochs 5 --learning-rate 2e-3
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
