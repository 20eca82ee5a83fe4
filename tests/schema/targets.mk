# SEED picks other requests. AUTH=no drops --auth.
# DURATION, in seconds, adds the boundary cases and values from replies, and goes on that long.
.PHONY: test-schema
test-schema: $(BUILD)/sanitize/tarn venv duckdb
	SCHEMA_SEED=$(SEED) SCHEMA_SECONDS=$(DURATION) SCHEMA_AUTH=$(AUTH) $(SANITIZED) $(PYTHON) -m pytest tests/schema -s $(PYTEST_ARGS)
