PYTHON ?= python3
BIN := .venv/bin
PYTEST_OPTIONS ?= --numprocesses=auto --dist=worksteal --quiet -rs

.PHONY: demo quick test test-latest test-lowest pins lint agents eval bench drills

demo: .venv/.runtime
	$(BIN)/coatcheck demo

quick: .venv/.dev
	$(BIN)/pytest $(PYTEST_OPTIONS) -m 'not slow'

test: .venv/.dev
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-latest test-lowest: test-%:
	scripts/dependencies $*
	.venv-$*/bin/pytest $(PYTEST_OPTIONS)

pins:
	scripts/dependencies pin
	scripts/dependencies wheels

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	scripts/check-viewer

agents:
	scripts/install-agents

eval: .venv/.dev
	$(BIN)/python -m evaluation

bench: .venv/.dev
	scripts/install-peers
	$(BIN)/python -m bench

drills: .venv/.dev
	$(BIN)/python -m drills

.venv/.runtime: pyproject.toml pins.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint pins.txt --editable .
	touch $@

.venv/.dev: pyproject.toml pins.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint pins.txt --editable '.[dev]'
	touch $@ .venv/.runtime
