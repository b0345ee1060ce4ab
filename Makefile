PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# The tool of the same name on PyPI, which is the oracle of the differential tests.
UPSTREAM := $(VENV)/upstream/bin/evalctl
# The agent frameworks that deployed agents are tested on.
FRAMEWORKS := $(VENV)/frameworks/.ready
# The voice platforms' SDKs, whose types check the webhook's bodies. Vapi's needs an older pydantic than ours.
VENDORS := $(VENV)/vendors/.ready
# The tracing libraries and model SDKs whose recordings the conversation reader is tested on.
TRACERS := $(VENV)/tracing/.ready
# evalctl on the lowest version of each dependency that pyproject.toml allows.
LOWEST := $(VENV)/lowest/.ready

# The markers of the tests that `make test` leaves to `make test-slow`. CI runs both.
SLOW := slow or drill or build or cluster or upstream or frameworks or vendors or tracers or lowest
# Tests spend much of their time waiting for processes, so there are more workers than cores.
PYTEST := $(BIN)/pytest -q -rfEs -n $$((2 * $$(getconf _NPROCESSORS_ONLN))) --maxprocesses 16 --dist worksteal

.PHONY: demo test test-slow drills bench check format generate recordings

demo: $(READY)
	@$(BIN)/evalctl demo --text

test: $(READY)
	$(PYTEST) -m 'not ($(SLOW))'

test-slow: $(READY) $(UPSTREAM) $(VENDORS) $(FRAMEWORKS) $(TRACERS) $(LOWEST)
	$(PYTEST) -m '$(SLOW)'

# The fault drills in full: 200 random kills, and each fault at every step. For other kills: make drills SEED=1
drills: $(READY)
	DRILL_KILLS=$(or $(KILLS),200) DRILL_SEED=$(or $(SEED),0) $(BIN)/pytest -q -s tests/drills

# For some rows, or small sizes: make bench ARGS='startup --quick'
bench: $(READY)
	$(BIN)/python -m tests.bench $(ARGS)

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Rewrites schemas/, goldens/ and the reference pages of the manual from the code.
generate: $(READY)
	$(BIN)/python -m tests.generated

# Rewrites tests/recorded/recordings/ with the real libraries.
recordings: $(READY) $(TRACERS)
	$(BIN)/python -m tests.recorded.real_libraries

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@

$(UPSTREAM): | $(READY)
	$(PYTHON) -m venv $(VENV)/upstream
	$(VENV)/upstream/bin/pip install --quiet --disable-pip-version-check 'evalctl==0.4.5'

$(FRAMEWORKS): tests/serving/deployed/apps/requirements.txt | $(READY)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(VENDORS): tests/serving/voice/vendors.txt | $(READY)
	$(PYTHON) -m venv $(VENV)/vendors
	$(VENV)/vendors/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(TRACERS): tests/recorded/libraries/requirements.txt | $(READY)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(LOWEST): pyproject.toml tests/package/floors.py | $(READY)
	$(PYTHON) -m venv --clear $(@D)
	$(BIN)/python -m tests.package.floors > $(@D)/floors.txt
	$(@D)/bin/pip install --quiet --disable-pip-version-check -c $(@D)/floors.txt -e '.[bedrock,dask,mcp]'
	@touch $@
