PYTHON ?= python3

.PHONY: demo test bench accuracy

demo: .venv/demo-ready
	.venv/bin/python examples/digits.py
	.venv/bin/infoscape analyze example:diabetes

test: .venv/test-ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest -q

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
