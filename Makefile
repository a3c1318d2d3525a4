# Needs only Python, git and make: uv goes into .tools, and everything else comes from uv.lock.
PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/bin/uv
RUN := $(UV) run --locked --extra sandbox
# The tests start the controller about a hundred times. Without bytecode, each start takes seconds.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick programs lint unit e2e slow manifests chaos bench simulate format

demo: $(UV)
	$(RUN) multidispatch demo

test: $(UV)
	$(UV) sync --locked --extra sandbox
	$(MAKE) --jobs=2 quick programs
	$(MAKE) e2e

quick: $(UV)
	$(MAKE) lint
	$(MAKE) unit

programs: $(UV)
	nice $(RUN) python -m hack.programs

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python -m hack.lint

unit: $(UV)
	$(RUN) pytest tests -q

e2e: $(UV)
	$(RUN) pytest e2e -v --durations=10 $(ARGS)

slow: $(UV)
	$(RUN) pytest e2e -v -m slow

manifests: $(UV)
	$(RUN) python -m hack.generate

chaos: $(UV)
	$(RUN) python -m hack.chaos $(ARGS)

bench: $(UV)
	$(RUN) --group bench python -m hack.bench real $(ARGS)

simulate: $(UV)
	$(RUN) --group bench python -m hack.bench $(or $(ARGS),rate)

format: $(UV)
	$(RUN) ruff check --fix-only
	$(RUN) ruff format

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==$(UV_VERSION)
