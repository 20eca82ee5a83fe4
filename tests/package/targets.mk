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

test-package: $(BUILD)/sanitize/tarn venv duckdb $(PGBOUNCER) packages-test-package
	TARN_PGBOUNCER="$(abspath $(PGBOUNCER))" $(SANITIZED) $(PYTHON) -m pytest tests/package $(PYTEST_ARGS)
