PYTHON ?= python3
VENV := .venv
PEERS := .venv-peers
BIN := $(VENV)/bin

MLSOM_TABLES := table1 table2 table3 t-tests ranks figure1
KFLANN_TABLES := table1 table2 table3 table4 table5
MLSOM_TARGETS := $(addprefix mlsom-,$(MLSOM_TABLES))
KFLANN_TARGETS := $(addprefix kflann-,$(KFLANN_TABLES))

.PHONY: run install test lint tables mlsom-tables kflann-tables bench pictures clean \
	$(MLSOM_TARGETS) $(KFLANN_TARGETS)

run: install
	$(BIN)/mlsom train --config emotions.yaml
	$(BIN)/kflann select --dataset wine --search exhaustive

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

test: lint
	$(BIN)/pytest --quiet --numprocesses 2

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

tables: kflann-tables mlsom-tables

mlsom-tables kflann-tables: %-tables: install
	$(BIN)/$* tables --overwrite --out results/paper/$*

$(MLSOM_TARGETS): mlsom-%: install
	$(BIN)/mlsom tables $* --overwrite --out results/paper/mlsom

$(KFLANN_TARGETS): kflann-%: install
	$(BIN)/kflann tables $* --overwrite --out results/paper/kflann

pictures: install
	$(BIN)/python docs/pictures/make.py

# The peers get an environment of their own. `make bench ONLY=loading` runs one module.
bench: $(PEERS)/.installed
	$(PEERS)/bin/python -m compileall -q mlsom_cli  # as pip does for the peers
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PEERS)/bin/python -m benchmarks.run $(ONLY)

$(PEERS)/.installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable ".[cluster]" -r benchmarks/requirements.txt
	# It takes scikit-multilearn's import name, so it goes in a folder apart.
	$(PEERS)/bin/python -m pip install --quiet --upgrade --no-deps --target $(PEERS)/ng scikit-multilearn-ng
	touch $@

clean:
	rm -rf $(VENV) $(PEERS) .mypy_cache .ruff_cache .pytest_cache .import_linter_cache
