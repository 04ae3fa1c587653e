VENV ?= .venv
BIN = $(VENV)/bin
INPUTS = pyproject.toml constraints.txt scripts/setup.sh
export VENV

.PHONY: setup demo test lint bench

setup: $(VENV)/.installed

demo: setup
	$(BIN)/synth demo

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(VENV)/node/node_modules/.bin/biome ci --error-on-warnings

BENCH ?= reading fitting joint_angles matching occlusion rendering endurance realism labels commands footage forces viewer service downloads trainers transfer transfer_factors strain silhouettes movenet
bench: $(VENV)/.dev-installed
	for name in $(BENCH); do PYTHONPATH=. $(BIN)/python benchmarks/$$name.py || exit; done

$(VENV)/.installed: $(INPUTS)
	scripts/setup.sh
	touch $@

$(VENV)/.dev-installed: $(INPUTS)
	scripts/setup.sh dev
	touch $@ $(VENV)/.installed
