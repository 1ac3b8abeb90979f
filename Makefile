# Every target sets up what it needs in $(VENV). ARGS goes to the command: try ARGS=--help.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV ?= .venv
BIN = $(VENV)/bin
BENCHMARK = $(BIN)/python -m benchmarks
NEED_DATA = $(or $(DATA),$(error name the folder of data sets: make $@ DATA=DIR))
# The papers' word vectors need gensim, which is built only up to this Python.
OLDEST = .venv-3.13
NEWEST = .venv-3.15
# Between them these compile every kernel but Spark's and xlink's, and use every required library.
QUICK_TESTS = tests/cli tests/compare tests/index tests/io tests/kinds tests/paper tests/resolve \
	tests/results tests/test_api.py tests/test_interrupts.py tests/test_kernel_cache.py \
	tests/lookup/test_lookup.py tests/test_stored_formats.py

.PHONY: demo test test-oldest test-newest lint reproduce reproduce-xlink train train-xlink bench \
	bench-speed bench-wide bench-unseen bench-stress bench-parts bench-xlink bench-spark bench-join \
	bench-lookup

demo: $(VENV)/.installed
	$(BIN)/dhat run sample_data/contacts/records.csv -o out/demo
	$(BIN)/dhat evaluate out/demo --truth sample_data/contacts/truth.csv
	@echo; echo "The first duplicates in out/demo/clusters.csv:"
	@$(BIN)/python sample_data/show_duplicates.py out/demo/clusters.csv

test: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BIN)/python -m pytest $(ARGS)

# What only an older Python can run: gensim, and the oldest Spark that pyproject.toml allows.
test-oldest: $(OLDEST)/.installed-papers
	$(OLDEST)/bin/python -m pip install --quiet "pyspark==3.5.*" setuptools
	$(OLDEST)/bin/python -m pytest -m gensim $(ARGS)
	$(OLDEST)/bin/python -m pytest tests/spark/test_cluster.py -k "data_frames or into_parts" $(ARGS)

test-newest: $(NEWEST)/bin/python
	$(MAKE) demo $(NEWEST)/.installed-dev VENV=$(NEWEST)
	$(NEWEST)/bin/python -m pytest -m "not (shared or download or browser or java or sql or gensim or ja)" \
		$(QUICK_TESTS) $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: $(OLDEST)/.installed-papers
	$(OLDEST)/bin/python -m benchmarks.reproduce $(DATA) $(ARGS)

bench: $(VENV)/.installed-dev
	$(BENCHMARK).accuracy $(NEED_DATA) $(ARGS)

train: $(VENV)/.installed-train
	$(BIN)/python -m training $(DATA) $(ARGS)

bench-unseen: $(VENV)/.installed-dev $(VENV)/.installed-train
	$(BENCHMARK).unseen $(NEED_DATA) $(ARGS)

bench-speed: $(VENV)/.installed-dev
	$(BENCHMARK).speed $(DATA) $(ARGS)

bench-join: $(VENV)/.installed-dev $(VENV)/.installed-train
	$(BENCHMARK).join $(DATA) $(ARGS)

bench-lookup: $(VENV)/.installed-dev $(VENV)/.installed-train $(VENV)/.installed-serve
	$(BENCHMARK).lookup $(DATA) $(ARGS)

bench-wide: $(VENV)/.installed-dev
	$(BENCHMARK).wide $(ARGS)

bench-stress: $(VENV)/.installed-dev $(VENV)/.installed-train
	$(BENCHMARK).stress $(NEED_DATA) $(ARGS)

bench-parts: $(VENV)/.installed-dev $(VENV)/.installed-train
	$(BENCHMARK).ablation $(NEED_DATA) $(ARGS)

bench-spark: $(VENV)/.installed-dev $(VENV)/.installed-spark
	$(BENCHMARK).spark_bench $(NEED_DATA) $(ARGS)

train-xlink: $(VENV)/.installed-train $(VENV)/.installed-ja $(VENV)/.installed-neural
	$(BIN)/python -m training.xlink $(NEED_DATA) $(ARGS)

bench-xlink: $(VENV)/.installed-dev $(VENV)/.installed-ja $(VENV)/.installed-train
	$(BENCHMARK).xlink_bench $(NEED_DATA) $(ARGS)

reproduce-xlink: $(OLDEST)/.installed-papers
	$(OLDEST)/bin/python -m benchmarks.xlink_reproduce $(NEED_DATA) $(ARGS)

$(filter-out .venv-3.%,$(BIN)/python):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 13) and \
		"dhat needs Python 3.13 or later: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# PYENV_VERSION lets pyenv look past .python-version. If that Python is missing, conda-forge has it.
$(OLDEST)/bin/python $(NEWEST)/bin/python: .venv-%/bin/python:
	PYENV_VERSION=$* python$* -m venv .venv-$* || \
		micromamba create --quiet --yes --prefix "$(abspath .venv-$*)" --channel conda-forge python=$* pip

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(OLDEST)/.installed-papers: pyproject.toml | $(OLDEST)/bin/python
	$(OLDEST)/bin/python -m pip install --quiet --editable ".[dev,ja]"
	@touch $@
