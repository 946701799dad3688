# Needs only Python 3.11 or later. Each target sets up .venv for itself.
PYTHON ?= python3
BIN := .venv/bin
# The release that the tests run on. For another: make lab TORCH=torch
TORCH ?= torch==2.13.0

.PHONY: lab test test-cuda lab-cuda lint gpu-check windows-check class-pack lessons screenshots

lab: .venv/.lab
	$(BIN)/seglab lab $(ARGS)

test: .venv/.test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch's CUDA build on a stub of a GPU, in an environment of its own: Linux, gcc and 6 GB.
test-cuda: .venv-cuda/.ready
	tools/stub_cuda/run .venv-cuda/bin/python -m pytest -m gpu $(ARGS)

lab-cuda: .venv-cuda/.ready
	tools/stub_cuda/run .venv-cuda/bin/python -m seglab lab $(ARGS)

# On a CUDA GPU, with no network. It installs nothing: USING is a Python that has seglab's
# dependencies and the test extra's.
gpu-check: USING ?= $(BIN)/python
gpu-check: OUT ?= gpu-check
gpu-check:
	PYTHONPATH=. $(USING) tools/gpu_check.py $(OUT)

# Windows Python under Wine. tools/windows_check.py says what it needs.
windows-check: .venv/.pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python tools/windows_check.py $(ARGS)

# The wheel, and notebooks that install it. With SOURCE=<URL of a wheel, or git+URL>, from there.
class-pack: .venv/.pip
	PYTHONPATH=. $(BIN)/python tools/class_pack.py $(if $(SOURCE),'$(SOURCE)')

lessons: .venv/.test
	$(BIN)/python tools/lessons.py $(ARGS)

screenshots: .venv/.test
	$(BIN)/python tools/screenshots.py $(ARGS)

.venv/.pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("seglab needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	touch $@

.venv/.lab: pyproject.toml .venv/.pip
	$(BIN)/python -m pip install $(TORCH)
	$(BIN)/python -m pip install -e '.[lab,jieba,transformers]'
	touch $@

.venv/.test: .venv/.lab
	$(BIN)/python -m pip install -e '.[test]'
	touch $@

.venv/.lint: .venv/.test
	$(BIN)/python -m pip install -e '.[lint]'
	touch $@

.venv-cuda/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-cuda
	.venv-cuda/bin/python -m pip install 'torch==2.11.*' -e '.[lab,test]'
	touch $@
