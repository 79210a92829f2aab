PYTHON ?= python3
UV := .uv/bin/uv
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

lock: | $(UV) ## Pin requirements.txt again, to the latest releases
	$(UV) pip compile --quiet pyproject.toml --extra all --group dev --universal --upgrade \
		--python-version $$(cat .python-version) --no-header --no-annotate --output-file requirements.txt

# Any Python can install uv, which then finds or fetches the one in .python-version.
$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --constraint requirements.txt uv

# Without compiled bytecode, each import of Airflow takes twice as long.
$(READY): requirements.txt pyproject.toml .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode \
		--requirement requirements.txt --editable .
	touch $@
