# Client.sql on both versions of DuckDB. The virtual environment has 1.5, and this folder goes before it.
DUCKDB_2_VERSION = 2.0.1
DUCKDB_2 = $(BUILD)/duckdb-$(DUCKDB_2_VERSION)
PYTHON_WITH_DUCKDB_2 = PYTHONPATH="$(abspath $(DUCKDB_2)):$(CURDIR)/clients/python/src" $(VENV)/bin/python

$(DUCKDB_2)/installed: | venv
	@echo "Installing DuckDB $(DUCKDB_2_VERSION) for Python into $(@D)"
	@$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target $(@D) duckdb==$(DUCKDB_2_VERSION)
	@touch $@

.PHONY: test-sql engine-duckdb
engine-duckdb: venv $(DUCKDB_2)/installed

test-sql: $(BUILD)/sanitize/tarn duckdb engine-duckdb
	$(SANITIZED) $(PYTHON) -m pytest -W error::pytest.PytestUnraisableExceptionWarning -n 2 --dist loadfile tests/sql $(PYTEST_ARGS)
	$(SANITIZED) $(PYTHON_WITH_DUCKDB_2) -m pytest -W error::pytest.PytestUnraisableExceptionWarning -n 2 --dist loadfile tests/sql $(PYTEST_ARGS)
