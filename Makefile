PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: report test lint bench fit publish

report: $(VENV)/.product
	$(BIN)/queensim report

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.dev
	$(BIN)/python -m tests.benchmarks $(ONLY)

fit: $(VENV)/.dev
	$(BIN)/python -m tests.tools.fit_expert

# Writes the committed charts and the notebooks' outputs anew.
publish: $(VENV)/.dev
	rm -f reports/index.html reports/*.svg
	$(BIN)/queensim report --out reports
	$(BIN)/python -m tests.tools.publish_notebooks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
