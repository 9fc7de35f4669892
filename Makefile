PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start hundreds of processes, and each would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Test processes run side by side, so each gets one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto

.PHONY: quickstart test test-slow test-gpu test-python test-lowest lint stubs docs

quickstart: $(VENV)/.installed
	$(BIN)/pearl-zoo train --algo ppo --env CartPole-v1 --seed 0 --progress

test: $(VENV)/.installed-dev
	$(MAKE) --jobs 2 lint docs
	$(PYTEST)

test-slow: $(VENV)/.installed-dev
	$(PYTEST) -m slow

# The device tests on a CUDA GPU, and the GPU benchmark.
test-gpu: $(VENV)/.installed-dev
	$(BIN)/python -c "import sys, torch; sys.exit(0 if torch.cuda.is_available() else 'torch finds no CUDA GPU.')"
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/devices -m "" -k "not stand_in"
	$(BIN)/pearl-zoo benchmark speed --workloads sac-gpu --repeats 1

# The quick tests on another Python, with conda-forge's newest CPU build of torch: make test-python VERSION=3.12
VERSION ?= 3.13
test-python:
	rm -rf .venv-$(VERSION)
	micromamba create --yes --quiet --prefix ./.venv-$(VERSION) --channel conda-forge python=$(VERSION) pytorch-cpu pip
	grep -v '^torch==' constraints.txt > .venv-$(VERSION)/constraints.txt
	.venv-$(VERSION)/bin/python -m pip install --quiet --constraint .venv-$(VERSION)/constraints.txt --editable ".[dev]"
	$(subst $(BIN),.venv-$(VERSION)/bin,$(PYTEST))

# The quick tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) tools/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/constraints.txt --editable ".[dev]"
	$(subst $(BIN),.venv-lowest/bin,$(PYTEST))

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

stubs: $(VENV)/.installed
	$(BIN)/python tools/make_stubs.py
	$(BIN)/python tools/write_manual.py

docs: $(VENV)/.installed-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

# Few of the modules in these packages are ever imported, so they are compiled on first use.
$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile --editable ".[dev]"
	touch $@ $(VENV)/.installed
