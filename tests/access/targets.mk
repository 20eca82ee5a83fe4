.PHONY: test-access
test-access: $(BUILD)/sanitize/tarn venv duckdb
	$(SANITIZED) $(PYTHON) -m pytest -n 2 --dist worksteal tests/access $(PYTEST_ARGS)
