PYTHON ?= python3
BIN := .venv/bin
# As pip does for an installed package. It matters where PYTHONDONTWRITEBYTECODE is set.
COMPILE := @$(BIN)/python -m compileall -q mur_sched

.PHONY: demo test lint docs bench faults

demo: .venv/.installed
	$(COMPILE)
	@$(BIN)/mur-sched demo

test: lint
	$(COMPILE)
	$(BIN)/pytest -n 4 --dist loadgroup

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Rewrites docs/commands.md and docs/profile.schema.json.
docs: .venv/.installed-dev
	$(BIN)/python -m tests.docs.generate

bench: .venv/.installed-dev
	$(COMPILE)
	$(BIN)/python -m tests.benchmarks $(PARTS)

# The long runs of kills and full disks.
faults: .venv/.installed-dev
	$(COMPILE)
	$(BIN)/python -m tests.benchmarks.faults --rounds 200 --seed 1
	$(BIN)/python -m tests.benchmarks.delivery_kills
	$(BIN)/python -m tests.benchmarks.answer_kills

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev,temporal]'
	@touch $@ .venv/.installed
