# Installing this package would start a service, so it is only unpacked.
PGBOUNCER = $(BUILD)/pgbouncer/usr/sbin/pgbouncer
DOWNLOAD_PGBOUNCER = (cd $(BUILD)/pgbouncer && apt-get download -qq -o APT::Sandbox::User=root pgbouncer)

.PHONY: test-package packages-test-package
packages-test-package:
	@scripts/install-packages test-package

$(PGBOUNCER): | packages-test-package
	@echo "Unpacking Debian's PgBouncer into $(BUILD)/pgbouncer"
	@rm -rf $(BUILD)/pgbouncer && mkdir -p $(BUILD)/pgbouncer
	@$(DOWNLOAD_PGBOUNCER) || { scripts/install-packages index && $(DOWNLOAD_PGBOUNCER); }
	@dpkg-deb --extract $(BUILD)/pgbouncer/*.deb $(BUILD)/pgbouncer

# The commit that released version 3 of the tarn_* tables, built from the repository's history.
RELEASE = bcab4de
RELEASED = $(BUILD)/released/$(RELEASE)

$(RELEASED)/build/tarn: | $(BUILD)/duckdb
	@echo "Building Tarn $(RELEASE) in $(RELEASED)"
	@rm -rf $(RELEASED) && mkdir -p $(RELEASED)
	@git archive --output $(RELEASED).tar $(RELEASE) && tar --extract --file $(RELEASED).tar --directory $(RELEASED)
	@$(MAKE) --silent -C $(RELEASED) BUILD=build CFLAGS=-O0 ACROSS_FILES= WARNINGS= >/dev/null
	@ln -sf "$(abspath $(BUILD)/duckdb)" $(@D)/duckdb

test-package: $(BUILD)/sanitize/tarn venv duckdb $(PGBOUNCER) $(RELEASED)/build/tarn packages-test-package
	TARN_RELEASED="$(abspath $(RELEASED))" \
	TARN_PGBOUNCER="$(abspath $(PGBOUNCER))" $(SANITIZED) $(PYTHON) -m pytest tests/package $(PYTEST_ARGS)
