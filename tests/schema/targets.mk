# SEED picks other requests. AUTH=no drops --auth.
# DURATION, in seconds, adds the boundary cases and values from replies, and goes on that long.
# ICEBERG_OPENAPI is the path of the Iceberg protocol's own file, to use in place of iceberg_description.py.
.PHONY: test-schema
test-schema: $(BUILD)/sanitize/tarn venv duckdb
	SCHEMA_SEED=$(SEED) SCHEMA_SECONDS=$(DURATION) SCHEMA_AUTH=$(AUTH) SCHEMA_ICEBERG_OPENAPI="$(ICEBERG_OPENAPI)" \
		$(SANITIZED) $(PYTHON) -m pytest tests/schema -s $(PYTEST_ARGS)
