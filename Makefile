SHELL := bash
.PHONY: setup demo demo-checkpoint test lint docs lock

EXTRAS := dev
RUN := . install/env.bash &&

# This marker file is named after the extras, so that `make test` notices an install with fewer.
INSTALLED := install/with-$(EXTRAS)

setup: $(INSTALLED)

# Python files are linked into install/, so only a new or deleted one needs another build.
$(INSTALLED): scripts/setup pyproject.toml constraints.txt CMakeLists.txt package.xml \
		$(wildcard msg/*) config launch $(shell find drivor_ros -type d ! -name __pycache__)
	@scripts/setup $(EXTRAS)
	@touch $@

demo: setup
	$(RUN) drivor demo --ros

TRAIN := $(RUN) drivor train --rate 5 --batch-size 64 --devices 2 --compile --optimiser muon \
	--grid-mask 0 --dropout 0 --stochastic-depth 0 --acceleration-noise 3 --validation 0.02 \
	--candidates-per-step 10 --variants 0.4

# After an interruption it goes on where it was.
demo-checkpoint: setup
	$(TRAIN) --towns 640 --out build/demo --checkpoint scratch --epochs 5 --learning-rate 3e-3 \
		--architecture '{"candidates": 64, "scene_registers": 7}'
	$(RUN) drivor weights convert build/demo drivor_ros/network/demo.safetensors --force \
		--simulator-only --default steadiness=1 --default lane_keeping=1

test: setup
	$(RUN) python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: setup
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

docs: setup
	$(RUN) python docs/generate.py && python docs/chart.py

# From a new environment: `rm -rf .venv install && : > constraints.txt && make lock` upgrades all.
lock: setup
	echo '# The versions that CI tests with, on Python 3.11, from `make lock`.' > constraints.txt
	$(RUN) pip freeze --local --exclude-editable --exclude drivor_ros >> constraints.txt
