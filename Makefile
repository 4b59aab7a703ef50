# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
# Most of what pip would compile is never imported.
INSTALL := -m pip install --quiet --no-compile
# So Python must keep what it compiles, or each process that a test starts would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs no-false-alarm first-order mutants wheel from-git oldest

demo: .venv/.installed
	$(BIN)/svmopt demo

test: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

no-false-alarm: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.testing.long_run

first-order: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.solvers.long_run

mutants: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/mutmut run $(if $(MUTANTS),'$(MUTANTS)')
	$(BIN)/mutmut results | sed '/not checked/d'

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Always from scratch, since a lesson's output depends on the whole library. A warning fails it,
# and so does a script, style, font or image that a reader would have to fetch from the network.
FETCHES := (src="|srcset="|<link [^>]*href="|url\(.?|@import .)(https?:)?//
docs: .venv/.installed-dev
	rm -rf build/site
	$(BIN)/python -m sphinx --quiet --fail-on-warning --jobs 2 --conf-dir docs/site \
		--doctree-dir build/site/doctrees . build/site/html
	! grep -rE --include='*.html' --include='*.css' '$(FETCHES)' build/site/html
	@echo "The site is at build/site/html/docs/index.html"

# These two install svmopt afresh outside the checkout, and run it there. The wheel stays in dist/.
wheel:
	PYTHON=$(PYTHON) .ci/try-install wheel

from-git:
	PYTHON=$(PYTHON) .ci/try-install git

# The tests on the oldest versions that pyproject.toml allows. It needs the oldest Python, too.
TESTS ?= tests --ignore tests/site --ignore tests/playground --ignore tests/test_lessons.py \
	--ignore tests/cli/test_playground.py --ignore tests/test_docstrings.py --ignore tests/test_architecture.py
oldest: build/oldest/.installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_CACHE_DIR=$(CURDIR)/build/oldest/numba \
		build/oldest/bin/python -m pytest $(TESTS)

build/oldest/.installed: pyproject.toml
	$(PYTHON) -m venv build/oldest
	grep -oE '"[a-z-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | sed 's/>=/==/' | grep -v setuptools \
		>build/oldest/pins.txt
	build/oldest/bin/python $(INSTALL) --constraint build/oldest/pins.txt \
		--editable ".[dask,excel,onnx,parquet,testing]" ipython onnxruntime pandas polars xlsxwriter
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	touch $@ .venv/.installed
