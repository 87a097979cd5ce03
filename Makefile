PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST = pytest -n 2 --dist loadfile $(ONLY)

.PHONY: report test test-slow test-all test-versions test-lowest test-newest lint bench fit weights publish

report: $(VENV)/.product
	$(BIN)/queensim report

test: $(VENV)/.dev
	$(BIN)/$(PYTEST) -m "not slow"

# Notebooks, a real cluster, other processes and processors, trainings and long calibrations.
test-slow: $(VENV)/.dev
	$(BIN)/$(PYTEST) -m slow

test-all: test test-slow

# The tests with the lowest allowed dependencies, and with the newest. These need uv.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.15
define test_with
uv venv --quiet --clear --python $(1) $(VENV)-$@
uv pip install --quiet --python $(VENV)-$@ --resolution $(2) --editable ".[dev]"
$(VENV)-$@/bin/$(PYTEST)
endef
test-versions: test-lowest test-newest
test-lowest:
	$(call test_with,$(OLDEST_PYTHON),lowest-direct)
test-newest:
	$(call test_with,$(NEWEST_PYTHON),highest)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.dev
	$(BIN)/python -m tests.benchmarks $(ONLY)

fit: $(VENV)/.dev
	$(BIN)/python -m tests.tools.fit_expert

# Trains the nets of `learned` anew, in about two hours. Raise its version with them.
weights: $(VENV)/.dev
	$(BIN)/python -m tests.tools.distil
	$(BIN)/python -m tests.tools.house_nets

# Writes the API page, the committed charts and the notebooks' outputs anew.
publish: $(VENV)/.dev
	$(BIN)/python -m tests.tools.publish_api
	rm -f reports/index.html reports/*.svg
	$(BIN)/queensim report --out reports
	$(BIN)/python -m tests.tools.publish_notebooks

# Makes the virtual environment, anew if an old Python or a failed start left it useless.
NEW_ENOUGH = import sys; sys.exit(sys.version_info < (3, 11))
define environment
@$(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null || { \
  $(PYTHON) -c '$(NEW_ENOUGH)' || { \
    echo "queensim needs Python 3.11 or later, which '$(PYTHON)' is not." >&2; \
    echo "Install one, and name it: make $(MAKECMDGOALS) PYTHON=python3.13" >&2; exit 1; }; \
  $(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV); }
endef

$(VENV)/.product: pyproject.toml
	$(environment)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml
	$(environment)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
