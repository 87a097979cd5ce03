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
TRAIN = $(BIN)/queensim train
weights: $(VENV)/.product
	$(TRAIN) fekete-macska --seed 1 --deals 2560000 --out $(NETS)/fekete-macska.npz
	$(TRAIN) fekete-dama --seed 1 --deals 1024000 --out $(NETS)/fekete-dama.npz
	$(TRAIN) pikk-dama --seed 1 --deals 256000 --start $(NETS)/fekete-dama.npz --out $(NETS)/pikk-dama.npz
	$(TRAIN) pikk-dama --seed 2 --deals 768000 --start $(NETS)/pikk-dama.npz --out $(NETS)/pikk-dama.npz
	$(TRAIN) fekete-dama --seed 2 --deals 896000 --start $(NETS)/fekete-dama.npz --out $(NETS)/fekete-dama.npz
	$(TRAIN) pikk-dama-trump --seed 1 --deals 384000 --out $(NETS)/pikk-dama-trump.npz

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
