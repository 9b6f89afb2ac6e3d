PYTHON ?= python$(shell cat .python-version)
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install install-learned demo test test-slow lint format voc07 benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Without a GPU, first install PyTorch's CPU build into .venv: see docs/learned.md.
install-learned: install
	$(BIN)/pip install --quiet --editable '.[learned]'

demo: install
	$(BIN)/mocodet demo

test: install
	$(BIN)/python -m compileall -q src  # or, where Python writes no bytecode, every job would compile it
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

test-slow: install
	$(BIN)/pip install --quiet --editable '.[dev,learned,slow,reference]'
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

voc07: install
	$(BIN)/snakemake --cores $(CORES) results/voc07/final_map.txt

benchmark: install
	$(BIN)/python benchmarks/detect.py
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/jobs.py
