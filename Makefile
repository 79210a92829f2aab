PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint install lock

demo: $(READY) ## Run the example pipelines on late data, as Airflow DAGs
	$(BIN)/retally demo

test: $(READY) ## Run the tests that need no server
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

lock: $(BIN)/uv ## Pin requirements.txt again, after a change to pyproject.toml
	$(BIN)/uv pip compile --quiet pyproject.toml --extra all --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file requirements.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Retally needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv

# Without compiled bytecode, each import of Airflow takes twice as long.
$(READY): requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--requirement requirements.txt --editable .
	touch $@
