.PHONY: test-daily
test-daily: $(BUILD)/sanitize/tarn venv duckdb stores
	TARN_BUILD="$(abspath $(BUILD))" $(SANITIZED) $(PYTHON) -m pytest tests/daily $(PYTEST_ARGS)
