# Every target sets up what it needs in $(VENV). ARGS goes to the command: try ARGS=--help.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
BENCHMARK = $(BIN)/python -m benchmarks
NEED_DATA = $(or $(DATA),$(error name the folder of data sets: make $@ DATA=DIR))

.PHONY: demo test lint reproduce reproduce-xlink bench bench-speed bench-wide \
	bench-stress bench-parts bench-xlink bench-spark

demo: $(VENV)/.installed
	$(BIN)/dhat run sample_data/contacts/records.csv -o out/demo
	$(BIN)/dhat evaluate out/demo --truth sample_data/contacts/truth.csv
	@echo; echo "The first duplicates in out/demo/clusters.csv:"
	@$(BIN)/python sample_data/show_duplicates.py out/demo/clusters.csv

test: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: $(VENV)/.installed-dev
	$(BENCHMARK).reproduce $(DATA) $(ARGS)

bench: $(VENV)/.installed-dev
	$(BENCHMARK).accuracy $(NEED_DATA) $(ARGS)

bench-speed: $(VENV)/.installed-dev
	$(BENCHMARK).speed $(DATA) $(ARGS)

bench-wide: $(VENV)/.installed-dev
	$(BENCHMARK).wide $(ARGS)

bench-stress: $(VENV)/.installed-dev
	$(BENCHMARK).stress $(NEED_DATA) $(ARGS)

bench-parts: $(VENV)/.installed-dev
	$(BENCHMARK).ablation $(NEED_DATA) $(ARGS)

bench-spark: $(VENV)/.installed-dev $(VENV)/.installed-spark
	$(BENCHMARK).spark_bench $(NEED_DATA) $(ARGS)

bench-xlink: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BENCHMARK).xlink_bench $(NEED_DATA) $(ARGS)

reproduce-xlink: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BENCHMARK).xlink_reproduce $(NEED_DATA) $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"dhat needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
