PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test test-unit test-slow lint lock

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable '.[dev,postgres]'
	touch $@

demo: $(READY)
	$(BIN)/unhaze demo

test: $(READY)
	$(BIN)/pytest -m 'not slow'

test-unit: $(READY)
	$(BIN)/pytest -m 'not slow' tests/unit

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Locks what is installed. PyTorch's build is left open, so that CPU and CUDA ones both fit.
lock:
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip | sed 's/+.*//' > constraints.txt
