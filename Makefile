# Every target sets up what it needs in $(VENV). ARGS goes to the command: try ARGS=--help.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
BENCHMARK = $(BIN)/python -m benchmarks
NEED_DATA = $(or $(DATA),$(error name the folder of data sets: make $@ DATA=DIR))
UV = .venv-uv/bin/uv
LOWEST = .venv-lowest
NEWEST = .venv-newest
NEWEST_PYTHON = 3.14
# Between them these compile every kernel but Spark's, and use every library but the heavy extras.
QUICK_TESTS = tests/cli tests/compare tests/index tests/io tests/kinds tests/paper tests/resolve \
	tests/results tests/xlink tests/test_api.py tests/test_interrupts.py tests/test_kernel_cache.py \
	tests/lookup/test_lookup.py tests/test_stored_formats.py tests/test_vectors.py

.PHONY: demo demo-newest test test-lowest lint reproduce reproduce-xlink bench bench-speed bench-wide \
	train bench-unseen bench-stress bench-parts bench-xlink bench-spark bench-join bench-lookup \
	train-xlink test-oldest-spark

demo: $(VENV)/.installed
	$(BIN)/dhat run sample_data/contacts/records.csv -o out/demo
	$(BIN)/dhat evaluate out/demo --truth sample_data/contacts/truth.csv
	@echo; echo "The first duplicates in out/demo/clusters.csv:"
	@$(BIN)/python sample_data/show_duplicates.py out/demo/clusters.csv

test: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BIN)/python -m pytest $(ARGS)

# The demo and the quick tests, on the lowest versions that pyproject.toml allows. The test of
# slow imports is left out because, in an old SciPy, numba's use of scipy.linalg loads scipy.sparse.
test-lowest: $(LOWEST)/.installed
	$(MAKE) demo VENV=$(LOWEST)
	$(LOWEST)/bin/python -m pytest -m "not (shared or download or neural or browser or java or sql)" \
		-k "not test_slow_imports_stay_out" $(QUICK_TESTS) $(ARGS)

# The oldest Spark that pyproject.toml allows, put ahead of the newest one, which `test` uses.
test-oldest-spark: $(VENV)/.installed-dev $(VENV)/.installed-spark
	$(BIN)/python -m pip install --quiet --upgrade --target $(VENV)/oldest-spark "pyspark==3.5.*"
	PYTHONPATH=$(abspath $(VENV)/oldest-spark) $(BIN)/python -m pytest tests/spark/test_cluster.py \
		-k "data_frames or into_parts" $(ARGS)

demo-newest: $(NEWEST)/bin/python
	$(MAKE) demo VENV=$(NEWEST)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: $(VENV)/.installed-dev
	$(BENCHMARK).reproduce $(DATA) $(ARGS)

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

reproduce-xlink: $(VENV)/.installed-dev $(VENV)/.installed-ja
	$(BENCHMARK).xlink_reproduce $(NEED_DATA) $(ARGS)

# The lowest and the newest environment have rules of their own, below.
$(filter-out $(NEWEST)/%,$(BIN)/python):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"dhat needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(filter-out $(LOWEST)/%,$(VENV)/.installed): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

# Made afresh, because an installer keeps any version that is new enough.
$(LOWEST)/.installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[ja]"
	$(UV) pip install --quiet --python $(LOWEST) faker openpyxl pytest textdistance
	@touch $@

# Without micromamba, uv finds that Python on the machine or downloads it.
$(NEWEST)/bin/python: | $(UV)
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(abspath $(NEWEST))" --channel conda-forge \
			python=$(NEWEST_PYTHON) pip; \
	else $(UV) venv --quiet --seed --python $(NEWEST_PYTHON) $(NEWEST); fi
