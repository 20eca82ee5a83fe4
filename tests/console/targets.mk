CONSOLE_VENV = $(VENV)/installed-console
LINTERS = $(abspath $(BUILD))/console-linters/node_modules
IN_CONSOLE = cd clients/console && NODE_PATH="$(LINTERS)" PATH="$(LINTERS)/.bin:$$PATH"

$(CONSOLE_VENV): tests/console/requirements.txt $(VENV)/installed
	@echo "Installing the Python packages of $< into $(VENV)"
	@$(ADD_TO_VENV)
	@touch $@

$(LINTERS): clients/console/package.json
	@command -v npm >/dev/null || scripts/install-packages node
	@echo "Installing the linters of $< into $(@D)"
	@mkdir -p $(@D) && cp $< $(@D) && npm install --prefix $(@D) --silent --no-audit --no-fund --ignore-scripts
	@touch $@

.PHONY: lint-console format-console test-console test-outside-console
lint-console: $(LINTERS)
	$(IN_CONSOLE) eslint .
	$(IN_CONSOLE) prettier --log-level warn --check .

format-console: $(LINTERS)
	$(IN_CONSOLE) prettier --log-level warn --write .

test-console: $(BUILD)/sanitize/tarn duckdb $(WEED) $(CONSOLE_VENV) packages-console
	TARN_WEED="$(abspath $(WEED))" $(SANITIZED) $(PYTHON) -m pytest tests/console $(PYTEST_ARGS)

test-outside-console: $(BUILD)/sanitize/tarn duckdb $(CONSOLE_VENV) packages-console
	$(ENGINES) $(SANITIZED) $(PYTHON) -m pytest tests/outside/console $(PYTEST_ARGS)

# These run the console's snippets on their engines.
test-iceberg test-spark test-trino: $(CONSOLE_VENV) packages-console
