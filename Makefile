PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo run test bench lint lock migration

demo: $(READY)  ## Load the fictional sample, print two readers' lists and keep serving
	$(BIN)/broadsheet serve --demo $(ARGS)

run: $(READY)  ## Serve your own data
	$(BIN)/broadsheet serve $(ARGS)

test: $(READY)  ## Run the tests on embedded Solr and SQLite
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

bench: $(READY)  ## Time everything, at two sizes, on one machine and in Compose; ARGS=--help says how to time less
	$(BIN)/python -m benchmarks.speed $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

lock:  ## Pin versions again after a change to pyproject.toml (needs uv)
	$(LOCK) -o requirements/runtime.txt
	$(LOCK) -o requirements/dev.txt --extra dev -c requirements/runtime.txt

migration: $(READY)  ## Draft one from a changed tables.py: make migration SERVICE=profile NAME="Add notes"
	$(BIN)/python -m services.common.migrations.draft $(SERVICE) "$(NAME)"
	$(BIN)/ruff format --quiet services/$(SERVICE)/migrations

$(READY): pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements/dev.txt -e .
	touch $@
