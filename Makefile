PYTHON ?= python3
OLDEST ?= python3.11
NEWEST ?= python3.13
EXTRAS = dask,matlab,networkx,parquet,persistence,plink
WORKERS ?= 2

# BLAS gets one thread, since its idle threads would spin on the other worker's core.
suite = OMP_NUM_THREADS=1 $(1)/bin/pytest -q --numprocesses $(WORKERS)

.PHONY: demo test docs figures test-bounds test-package test-oldest test-newest bench accuracy

demo: .venv/demo-ready
	.venv/bin/python examples/digits.py
	.venv/bin/infoscape analyze example:diabetes

test: .venv/test-ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	$(call suite,.venv)

docs: .venv/test-ready
	.venv/bin/mkdocs build

figures: .venv/test-ready
	.venv/bin/python scripts/figures.py

test-bounds: .venv/test-ready
	NUMBA_BOUNDSCHECK=1 $(call suite,.venv)

test-package: .venv/test-ready
	.venv/bin/python scripts/check_package.py $(OLDEST) $(NEWEST)

# The second install keeps the versions of the first, and adds the newest test tools.
test-oldest: .venv/test-ready
	.venv/bin/uv venv --clear --python $(OLDEST) .venv-oldest
	.venv/bin/uv pip install --python .venv-oldest --resolution lowest-direct --editable ".[anndata,$(EXTRAS)]"
	.venv/bin/uv pip install --python .venv-oldest --editable ".[test]"
	$(call suite,.venv-oldest)

# anndata is left out because it holds pandas back.
test-newest: .venv/test-ready
	.venv/bin/uv venv --clear --python $(NEWEST) .venv-newest
	.venv/bin/uv pip install --python .venv-newest --editable ".[test,$(EXTRAS)]"
	$(call suite,.venv-newest)

bench: .venv/demo-ready .venv-peers/ready
	.venv/bin/python benchmarks/speed.py --peers .venv-peers/bin/python $(WORKLOADS)

accuracy: .venv/demo-ready .venv-tasks/tasks.npz
	.venv/bin/python benchmarks/accuracy.py --tasks .venv-tasks/tasks.npz

.venv/bin/python .venv-peers/bin/python .venv-tasks/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/demo-ready: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/test-ready: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-peers/ready: benchmarks/peer-requirements.txt | .venv-peers/bin/python
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv-tasks/tasks.npz: benchmarks/task-requirements.txt | .venv-tasks/bin/python
	.venv-tasks/bin/python -m pip install --quiet --requirement $<
	.venv-tasks/bin/python benchmarks/export_tasks.py $@
