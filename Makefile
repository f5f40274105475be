PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint agents eval bench drills

demo: .venv/.runtime
	$(BIN)/coatcheck demo

test: .venv/.dev
	$(BIN)/pytest --numprocesses=auto --quiet -rs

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

.venv/.runtime: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.runtime
