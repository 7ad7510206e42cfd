SHELL := bash
.PHONY: setup demo demo-checkpoint test lint docs

RUN := . install/env.bash &&

setup: install/env.bash

# Python files are linked into install/, so only a new or deleted one needs another build.
install/env.bash: scripts/setup pyproject.toml constraints.txt CMakeLists.txt package.xml \
		$(wildcard msg/*) config launch $(shell find drivor_ros -type d ! -name __pycache__)
	scripts/setup dev

demo: setup
	$(RUN) drivor demo --ros

demo-checkpoint: setup
	$(RUN) drivor sim record --out build/demo/drives --seeds 0:2000 --seconds 6 --rate 2.5
	$(RUN) drivor train build/demo/drives --out build/demo/run --start scratch --rate 10 \
		--epochs 18 --batch-size 64 --learning-rate 3e-3 --optimiser muon --herding 0.7 \
		--grid-mask 0 --dropout 0 --stochastic-depth 0 --acceleration-noise 1 --validation 0.02
	cp build/demo/run/model.safetensors drivor_ros/model/demo.safetensors

test: setup
	$(RUN) python -m pytest $(ARGS)

lint: setup
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

docs: setup
	$(RUN) python docs/generate.py
