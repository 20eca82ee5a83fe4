.PHONY: test-maintenance
test-maintenance: $(BUILD)/sanitize/tarn venv duckdb
	$(SANITIZED) $(PYTHON) -m pytest -n 2 --dist worksteal tests/maintenance $(PYTEST_ARGS)
