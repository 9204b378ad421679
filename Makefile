PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv/lowest
EXAMPLE := The animal didn't cross the street because it was too tired

.PHONY: demo test test-browsers test-lowest install benchmark shipped

demo: install
	$(BIN)/translator train
	$(BIN)/translator translate "$(EXAMPLE)"
	$(BIN)/translator inspect --head 3

test: .venv/dev
	scripts/install-page-tools $(BIN)/python
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --yes @biomejs/biome@2.6.11 ci
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

# The page in JupyterLab, Firefox and WebKit. It needs firefox, geckodriver, WebKitWebDriver and xvfb-run on the PATH.
PAGE_TESTS := $(foreach name,network page state tour views,tests/test_explorer_$(name).py)
test-browsers: .venv/dev
	$(BIN)/pip --disable-pip-version-check --quiet install jupyterlab jupyter-server-proxy
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest tests/test_explorer_notebook.py
	$(BIN)/pytest --browser firefox $(PAGE_TESTS)
	xvfb-run --auto-servernum --server-args="-screen 0 1400x1000x24" $(BIN)/pytest --browser webkit $(PAGE_TESTS)

# The tests, with every dependency at the lowest version that pyproject.toml allows. Use Python 3.11.
test-lowest: $(LOWEST)/bin/python
	$(LOWEST)/bin/python scripts/lowest-versions > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip --quiet install --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	scripts/install-page-tools $(LOWEST)/bin/python
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest --numprocesses 2 --dist loadgroup

$(LOWEST)/bin/python:
	$(PYTHON) -m venv $(LOWEST)
	scripts/install-torch $@ $$($@ scripts/lowest-versions | grep ^torch=)

benchmark: .venv/dev
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/translating.py
	$(BIN)/python benchmarks/starting.py

# The speed-ups run only on code that is recorded as shipped. Record a change once their tests pass on it.
shipped: .venv/installed
	$(BIN)/python -c 'from translator.code.digests import record_as_shipped; record_as_shipped()'

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	scripts/install-torch $(BIN)/python
	$(BIN)/pip --disable-pip-version-check --quiet install --editable .
	touch $@

.venv/dev: .venv/installed
	$(BIN)/pip --disable-pip-version-check --quiet install --editable '.[dev]'
	touch $@
