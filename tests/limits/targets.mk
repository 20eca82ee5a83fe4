.PHONY: test-limits
test-limits: $(BUILD)/tarn venv duckdb
	$(OPTIMISED) $(PYTHON) -m pytest -n 2 tests/limits $(PYTEST_ARGS)
