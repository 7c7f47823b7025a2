# Every target does its own set-up. All that it needs is Python 3.11 or later and a package index.

PYTHON ?= python3
# Tests mostly wait, so more workers than cores is quicker.
WORKERS ?= 4
# Passed on to the program, as in `make test ARGS="-k cron"` or `make run ARGS=--hold`.
ARGS ?=

BIN := .venv/bin
RELEASED_API := protos/released.binpb

FLOORS := build/floors
# Between them, these use every library that Tocsin depends on.
FLOOR_TESTS := \
	tests/api/test_error_details.py \
	tests/cli/test_basics.py \
	tests/delivery/test_webhooks.py::test_a_host_name_is_resolved \
	tests/delivery/test_webhooks.py::test_a_json_object_becomes_the_result \
	tests/delivery/test_webhooks.py::test_only_2xx_succeeds \
	tests/domain/test_calendars_and_windows.py::test_public_holidays_are_regional_and_end_where_the_tables_do \
	tests/domain/test_cron_stepping.py \
	tests/faults/test_telemetry.py::test_each_attempt_is_a_span_that_its_executor_can_join \
	tests/files/test_apply.py \
	tests/files/test_import_crontab.py \
	tests/security/test_oidc.py \
	tests/store/test_hosts.py \
	tests/web/test_http.py

INSTALL := -m pip install -qq --disable-pip-version-check
generate_stubs = PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iprotos \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) \
	protos/tocsin/v1/*.proto

.PHONY: help demo run test test-floors lint format stubs docs chaos bench constraints released

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s%s\n", $$1, $$2 }' Makefile

demo: .venv/with-tocsin ## Watch runs succeed, retry and go stale, in about 30 seconds
	@$(BIN)/tocsin demo $(ARGS)

run: .venv/with-tocsin ## Serve, on a private PostgreSQL
	@$(BIN)/tocsin serve $(ARGS)

test: .venv/with-dev ## Run the tests
	@# Hundreds of processes import the source, and under PYTHONDONTWRITEBYTECODE each would compile it.
	@$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder -ra $(ARGS)

test-floors: | $(BIN)/pip ## Run a few tests on the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear $(FLOORS)
	$(BIN)/python -m scripts.floors > $(FLOORS)/constraints.txt
	grep -iE '^(pytest|hypothesis|playwright|standardwebhooks)' constraints.txt >> $(FLOORS)/constraints.txt
	$(FLOORS)/bin/python $(INSTALL) --constraint $(FLOORS)/constraints.txt --editable '.[tracing]' \
		pytest pytest-asyncio pytest-timeout pytest-xdist hypothesis playwright standardwebhooks
	$(FLOORS)/bin/python -m pytest -n $(WORKERS) --dist loadfile -ra $(FLOOR_TESTS) $(ARGS)

lint: .venv/with-dev ## Check style, types, layers, the protos and the stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	$(BIN)/buf breaking --against $(RELEASED_API)
	rm -rf build/stubs && mkdir -p build/stubs
	$(call generate_stubs,build/stubs)
	diff -r -x __init__.py -x __pycache__ -x comments.py build/stubs/tocsin/v1 src/tocsin/v1 \
		|| { echo 'The stubs do not match the protos: run `make stubs`.'; exit 1; }
	$(BIN)/python -m scripts.generate --check

format: .venv/with-dev ## Format the code and the protos
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/buf format --write

stubs: .venv/with-dev ## Generate the stubs, the client's types, the sync client and the schema
	$(call generate_stubs,src)
	$(BIN)/python -m scripts.generate

docs: .venv/with-dev ## Generate the reference pages
	$(BIN)/python -m scripts.reference

chaos: .venv/with-dev ## Break replicas, executors and PostgreSQL, then check the promises
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/with-dev .venv/with-bench ## Measure speed and memory
	$(BIN)/python -m bench $(ARGS)

constraints: ## Pin every dependency at its newest version
	$(PYTHON) -m venv --clear build/newest
	build/newest/bin/python $(INSTALL) --editable '.[dev,bench]'
	echo '# The versions that are tested. `make constraints` writes this file.' > constraints.txt
	build/newest/bin/python -m pip freeze --exclude-editable >> constraints.txt

released: .venv/with-dev ## At a release: record the API and a database that must keep working
	$(BIN)/buf build --exclude-source-info --output $(RELEASED_API)
	$(BIN)/python -m tests.store.released

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo 'Tocsin needs Python 3.11 or later: name one, as in PYTHON=python3.12.'; exit 1; }
	$(PYTHON) -m venv .venv

.venv/with-tocsin: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable .
	@touch $@

# Such as .venv/with-dev, for the extra of that name.
.venv/with-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[$*]'
	@touch $@ .venv/with-tocsin
