SHELL := bash
.PHONY: setup demo test lint docs

RUN := . install/env.bash &&

setup: install/env.bash

# Python files are linked into install/, so only a new or deleted one needs another build.
install/env.bash: scripts/setup pyproject.toml constraints.txt CMakeLists.txt package.xml \
		$(wildcard msg/*) config launch $(shell find drivor_ros -type d ! -name __pycache__)
	scripts/setup dev

demo: setup
	$(RUN) drivor demo --ros

test: setup
	$(RUN) python -m pytest $(ARGS)

lint: setup
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

docs: setup
	$(RUN) python docs/generate.py
