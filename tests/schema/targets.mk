# SEED picks other requests. DURATION, in seconds, adds the boundary cases and goes on that long. AUTH=no drops --auth.
.PHONY: test-schema
test-schema: $(BUILD)/sanitize/tarn venv duckdb
	SCHEMA_SEED=$(SEED) SCHEMA_SECONDS=$(DURATION) SCHEMA_AUTH=$(AUTH) $(SANITIZED) $(PYTHON) -m pytest tests/schema -s $(PYTEST_ARGS)
