PYTHON ?= python3
BIN := .venv/bin
RUNTIME := .venv/has-runtime
DEV := .venv/has-dev

.PHONY: demo run test bench lint lock migration

demo: $(RUNTIME)  ## Load the fictional sample, print two readers' lists and keep serving
	$(BIN)/broadsheet serve --demo $(ARGS)

run: $(RUNTIME)  ## Serve your own data
	$(BIN)/broadsheet serve $(ARGS)

test: $(DEV)  ## Run the tests on embedded Solr and SQLite
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

bench: $(DEV)  ## Time everything, at two sizes, on one machine and in Compose; ARGS=--help says how to time less
	$(BIN)/python -m benchmarks.speed $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

lock:  ## Pin versions again after a change to pyproject.toml (needs uv)
	$(LOCK) -o requirements/runtime.txt
	$(LOCK) -o requirements/dev.txt --extra dev -c requirements/runtime.txt

migration: $(DEV)  ## Draft one from a changed tables.py: make migration SERVICE=profile NAME="Add notes"
	$(BIN)/python -m services.common.migrations.draft $(SERVICE) "$(NAME)"
	$(BIN)/ruff format --quiet services/$(SERVICE)/migrations

.venv/has-%: requirements/%.txt pyproject.toml
	@echo "Installing $< into .venv; the first time takes a minute or two."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check -r $< -e .
	@touch $@
