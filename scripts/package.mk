# Installing, and the source and Debian packages.

.PHONY: install uninstall dist deb lint-debian
INSTALLED = $(DESTDIR)$(PREFIX)

all: $(BUILD)/tarn.1
$(BUILD)/tarn.1: $(BUILD)/tarn etc/tarn.1.in scripts/man-page
	@echo "MAN  $@"
	@scripts/man-page $< etc/tarn.1.in >$@

install: $(BUILD)/tarn $(BUILD)/tarn.1
	install -D -m 755 $< "$(INSTALLED)/bin/tarn"
	install -D -m 644 $(BUILD)/tarn.1 "$(INSTALLED)/share/man/man1/tarn.1"
	install -D -m 644 etc/completion/tarn.bash "$(INSTALLED)/share/bash-completion/completions/tarn"
	install -D -m 644 etc/completion/tarn.zsh "$(INSTALLED)/share/zsh/site-functions/_tarn"
	install -D -m 644 etc/completion/tarn.fish "$(INSTALLED)/share/fish/vendor_completions.d/tarn.fish"
	install -D -m 644 -t "$(INSTALLED)/share/doc/tarn" etc/tarn.conf etc/alerts.yml etc/dashboard.json etc/remove.sql
	for page in $(patsubst docs/%,%,$(wildcard docs/*.* docs/*/*.*)); do \
		install -D -m 644 "docs/$$page" "$(INSTALLED)/share/doc/tarn/$$page" || exit; done
	sed 's|](docs/|](|g' README.md | install -m 644 /dev/stdin "$(INSTALLED)/share/doc/tarn/README.md"
	sed 's|/usr/bin/tarn|"$(PREFIX)/bin/tarn"|' systemd/tarn.service | \
		install -D -m 644 /dev/stdin "$(INSTALLED)/lib/systemd/system/tarn.service"
	install -D -m 644 systemd/tarn.sysusers "$(INSTALLED)/lib/sysusers.d/tarn.conf"
	install -D -m 644 systemd/tarn.tmpfiles "$(INSTALLED)/lib/tmpfiles.d/tarn.conf"

uninstall:
	rm -rf $(foreach path,bin/tarn share/man/man1/tarn.1 share/doc/tarn lib/systemd/system/tarn.service \
		share/bash-completion/completions/tarn share/zsh/site-functions/_tarn share/fish/vendor_completions.d/tarn.fish \
		lib/sysusers.d/tarn.conf lib/tmpfiles.d/tarn.conf,"$(INSTALLED)/$(path)")

# The last commit, and a configure script.
dist: configure | packages-package
	git -c tar.umask=022 archive --prefix=tarn-$(VERSION)/ --add-file=configure \
		--output=$(BUILD)/tarn-$(VERSION).tar.gz HEAD

# A build of its own, with Debian's hardening flags.
DEBIAN_FLAGS = $(foreach name,CPPFLAGS CFLAGS LDFLAGS,$(name)="$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all \
	dpkg-buildflags --get $(name))")

# The DuckDB program and its licence, as its makers publish them. Only the package duckdb has the licence's text.
BUNDLED_DUCKDB = $(BUILD)/bundled-duckdb-$(DUCKDB_VERSION)

$(BUNDLED_DUCKDB)/duckdb: | packages-package
	@echo "Fetching DuckDB $(DUCKDB_VERSION) into $(@D)"
	@rm -rf $(@D) && python3 -m venv $(@D)/pip
	@$(@D)/pip/bin/pip install --quiet --disable-pip-version-check --no-compile --no-deps --only-binary :all: \
		--target $(@D)/pip/files duckdb-cli==$(DUCKDB_VERSION) duckdb==$(DUCKDB_VERSION)
	@install -m 644 $(@D)/pip/files/duckdb-$(DUCKDB_VERSION).dist-info/licenses/LICENSE $(@D)/LICENSE
	@install -m 755 $(@D)/pip/files/duckdb_cli/duckdb $@ && rm -rf $(@D)/pip

deb: $(BUNDLED_DUCKDB)/duckdb | packages-package
	rm -rf $(BUILD)/deb/debian
	@$(MAKE) install BUILD=$(BUILD)/deb PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/tarn $(DEBIAN_FLAGS)
	scripts/build-deb $(VERSION) $(BUILD)/deb $(BUNDLED_DUCKDB) $(BUILD)

# For the tests of completion.
.PHONY: packages-shells
test-daily test-prerequisites: packages-shells
packages-shells:
	@scripts/install-packages shells

lint-shell: lint-debian
lint-debian: packages-lint
	shellcheck etc/debian/postinst etc/debian/prerm etc/debian/postrm etc/completion/tarn.bash
