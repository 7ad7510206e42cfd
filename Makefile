SHELL := bash
.PHONY: setup demo demo-checkpoint test lint docs lock

EXTRAS := dev
RUN := . install/env.bash &&

# Source files are linked into install/, so only adding or deleting one needs another build.
NAMES_CHECKSUM := $(firstword $(shell \
	find drivor_ros config launch -type f ! -path '*/__pycache__/*' | sort | cksum))
# A marker file. Its name changes with the extras and the list of files, and then setup runs again.
INSTALLED := install/with-$(EXTRAS)-$(NAMES_CHECKSUM)

setup: $(INSTALLED)

$(INSTALLED): scripts/setup pyproject.toml constraints.txt CMakeLists.txt package.xml $(wildcard msg/*)
	@rm -f install/with-*
	@scripts/setup $(EXTRAS)
	@touch $@

demo: setup
	$(RUN) drivor demo --ros

TRAIN := $(RUN) drivor train --rate 5 --batch-size 64 --devices 2 --compile --optimiser muon \
	--grid-mask 0 --dropout 0 --stochastic-depth 0 --acceleration-noise 3 --validation 0.02 \
	--candidates-per-step 10 --variants 0.4

CONVERT := $(RUN) drivor weights convert --force

# It learns from the teachers, and then also where it goes wrong itself. After an interruption, the
# same command goes on where it was.
demo-checkpoint: setup
	test -e build/first/model.safetensors || { $(TRAIN) --checkpoint scratch --towns 640 --epochs 5 \
		--learning-rate 3e-3 --architecture '{"candidates": 64, "scene_registers": 7}' --out build/first; }
	$(CONVERT) build/first build/first.safetensors --simulator-only --default steadiness=1 \
		--default lane_keeping=1 --default route.least_turn=30
	$(TRAIN) --checkpoint build/first.safetensors --own-towns 200 --towns 200 --epochs 3 \
		--learning-rate 1e-3 --out build/second
	$(CONVERT) build/second drivor_ros/network/demo.safetensors

# By default xdist runs the files with the fewest tests last. Ours are long, so workers would idle.
test: setup
	$(RUN) python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: setup
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

docs: setup
	$(RUN) python docs/generate.py && python docs/chart.py

# From a new environment: `rm -rf .venv install && : > constraints.txt && make lock` upgrades all.
lock: setup
	echo '# The versions that CI tests with, on Python 3.11, from `make lock`.' > constraints.txt
	$(RUN) pip freeze --local --exclude-editable --exclude drivor_ros >> constraints.txt
