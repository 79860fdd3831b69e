PYTHON ?= python3
BIN := .venv/bin
ARGS ?=

.PHONY: serve test bench check install lock

serve: install
	$(BIN)/reflectory serve $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

bench: install
	PATH="$$PATH:.venv/tools/bin" $(BIN)/python -m reflectory_lab.bench $(ARGS)

check: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --constraint requirements.lock --editable . --group dev
	touch $@

# Lock the newest versions that pyproject.toml allows. torch is moved by hand.
lock:
	rm -rf build/lock
	$(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet "pip>=25.1"
	build/lock/bin/pip install . --group dev "$$(grep '^torch==' requirements.lock)"
	build/lock/bin/pip freeze --exclude reflectory | sed 's/+.*//' > requirements.lock
