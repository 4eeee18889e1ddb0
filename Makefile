PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -W ignore -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint quick-bench

demo: .venv/.installed
	$(BIN)/laneaudit audit examples/shop --offline

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)
	@$(if $(ARGS),,echo "Skipped tests need a program or a key. To see which: make test ARGS=-rs")

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy src

# The peers get an environment of their own, so that their pytest plugins and packages stay out of the tests.
quick-bench: .venv/.installed
	$(BIN)/python -m venv .venv/bench
	.venv/bench/bin/pip install --quiet --disable-pip-version-check 'pip>=25.1'
	.venv/bench/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[mcp,temporal]' --group bench
	.venv/bench/bin/python -m benchmarks --quick

.venv/.installed: pyproject.toml constraints.txt
	@echo "Installing laneaudit into .venv. This is done once, and can take a minute or two."
	@test -x $(BIN)/pip || $(or $(PYTHON),$(error laneaudit needs Python 3.11 or newer: name one with PYTHON=...)) -m venv .venv
	@$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

# pip learnt --group in 25.1.
.venv/.dev: .venv/.installed
	@echo "Installing the tools for tests and lint into .venv."
	@$(INSTALL) 'pip>=25.1'
	@$(INSTALL) --constraint constraints.txt --editable '.[mcp,temporal]' --group dev
	@touch $@
