PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: report test lint bench fit weights publish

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

# Trains the nets of `learned` anew. Raise its version with them.
NETS = sim/players/learned/weights
TRAIN = $(BIN)/queensim train --seed 1
weights: $(VENV)/.product
	$(TRAIN) fekete-macska --deals 2560000 --out $(NETS)/fekete-macska.npz
	$(TRAIN) fekete-dama --deals 1024000 --out $(NETS)/fekete-dama.npz
	$(TRAIN) pikk-dama --deals 256000 --start $(NETS)/fekete-dama.npz --out $(NETS)/pikk-dama.npz
	$(TRAIN) pikk-dama-trump --deals 384000 --out $(NETS)/pikk-dama-trump.npz

# Writes the API page, the committed charts and the notebooks' outputs anew.
publish: $(VENV)/.dev
	$(BIN)/python -m tests.tools.publish_api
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
