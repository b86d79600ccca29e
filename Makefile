PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-system test-oldest lint

demo: .venv/.installed
	$(BIN)/casecast demo

test: .venv/.installed
	$(BIN)/$(PYTEST) -m "not system"

test-system: .venv/.installed
	$(BIN)/$(PYTEST) -m system

# Both sets on the lower bounds in pyproject.toml, which include pandas 2.
test-oldest: .venv/.installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-oldest --resolution lowest-direct --editable ".[test]"
	.venv-oldest/bin/$(PYTEST)

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@
