PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test test-unit test-slow lint lock

install: $(READY)

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

$(READY): .venv/pyvenv.cfg pyproject.toml constraints.txt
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
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip \
		| grep -Ev '^(nvidia-|cuda-|triton=)' | sed 's/+.*//' > constraints.txt
