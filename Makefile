# `make` builds $(BUILD)/tarn. docs/contributors/contributing.md lists the other targets.

BUILD ?= build
VENV ?= build/venv
DATA_DIR ?= tarn-data

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules --no-print-directory

ifeq ($(filter clean,$(MAKECMDGOALS)),)
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
endif

# ---- Configuration: what ./configure wrote if it was run by hand, or else the defaults ----

CONFIG := $(or $(wildcard config.mk),$(BUILD)/config.mk)
ifneq ($(MAKECMDGOALS),clean)
include $(CONFIG)
endif

configure: configure.ac
	@scripts/install-packages build
	autoconf --force

$(BUILD)/config.mk: configure etc/config.mk.in
	@scripts/install-packages build
	@mkdir -p $(@D)
	cd $(@D) && "$(CURDIR)/configure" --quiet

LANGUAGE = -std=c11 -D_GNU_SOURCE -DTARN_VERSION='"$(VERSION)"' -Iinclude -Isrc $(LIBRARY_CFLAGS) $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow
# A newer compiler's warnings must not stop a user's build. CI sets this to -Werror, which builds for tests always have.
WERROR ?=
SANITIZE = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
ACROSS_FILES = -flto=auto
LIBS = $(LIBRARY_LIBS) -pthread -lm
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -pthread -MMD -MP

# ---- Modules, and which others each may use. A unit test links with nothing else. ----

MODULES := base json value filter parquet lake db storage duckdb plan commit rows load manifest maintain mirror intake auth catalog http dispatch api iceberg cli
USES_json := base
USES_value := json
USES_filter := value
USES_parquet := value
USES_lake := value
USES_db := lake
USES_storage := lake
USES_duckdb := lake parquet storage
USES_plan := filter db
USES_commit := plan db parquet duckdb
USES_manifest := duckdb
USES_rows := commit
USES_load := commit
USES_maintain := load manifest
USES_mirror := maintain
USES_intake := mirror
USES_auth := db
USES_catalog := intake auth rows
USES_http := base
USES_dispatch := catalog http
USES_api := dispatch
USES_iceberg := dispatch
USES_cli := api iceberg

EMBEDDED_db := $(wildcard sql/*.sql)
EMBEDDED_api := $(wildcard docs/openapi.json) console manual
CONSOLE_FILES := $(sort $(wildcard $(addprefix clients/console/src/*.,html css js svg)))

reachable = $(sort $1 $(foreach used,$(USES_$1),$(call reachable,$(used))))
# $(call files_under,FOLDERS,PATTERN), at any depth
files_under = $(foreach entry,$(wildcard $(addsuffix /*,$1)),$(filter $2,$(entry)) $(call files_under,$(entry),$2))
units = $(patsubst %.c,%,$(call files_under,src/$1,%.c)) $(addprefix embedded/,$(EMBEDDED_$1))
# $(call objects,FOLDER,MODULE): the objects of MODULE and of all that it may use
objects = $(foreach module,$(call reachable,$2),$(patsubst %,$1/%.o,$(call units,$(module))))

# ---- The program ----

.PHONY: all sanitize clean
all: $(BUILD)/tarn
sanitize: $(BUILD)/sanitize/tarn

$(BUILD)/tarn: $(call objects,$(BUILD)/objects,cli)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(ACROSS_FILES) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/sanitize/tarn: $(call objects,$(BUILD)/sanitize,cli)
	@echo "LINK $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/objects/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE) $(CFLAGS) $(ACROSS_FILES) -c -o $@ $<

$(BUILD)/sanitize/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	@echo "CC   $< (sanitized)"
	@$(COMPILE) -Werror $(SANITIZE) -c -o $@ $<

EMBED = mkdir -p $(@D) && scripts/embed $< >$(@:.o=.c) && $(CC) -c -o $@ $(@:.o=.c)

$(BUILD)/objects/embedded/%.o: % scripts/embed
	@$(EMBED)

$(BUILD)/sanitize/embedded/%.o: % scripts/embed
	@$(EMBED)

# The folder is a prerequisite so that a file's removal is noticed.
%/embedded/console.o: $(CONSOLE_FILES) clients/console/src scripts/embed
	@mkdir -p $(@D) && scripts/embed --list console $(CONSOLE_FILES) >$(@:.o=.c) && $(CC) -c -o $@ $(@:.o=.c)

# With the Python client, as a source archive that pip installs from the server.
CLIENT_FILES := $(addprefix clients/python/,pyproject.toml README.md) $(call files_under,clients/python/src,%.py %.typed)

%/embedded/manual.o: README.md $(wildcard docs/*/*) $(CLIENT_FILES) scripts/render-manual scripts/embed
	@scripts/install-packages build
	@rm -rf $(@:.o=) && mkdir -p $(@:.o=) && scripts/render-manual $(@:.o=)
	@tar --create --gzip --file $(@:.o=)/tarn-client.tar.gz --directory clients --mtime 2000-01-01Z --mode 644 \
		--owner 0 --group 0 --numeric-owner $(sort $(CLIENT_FILES:clients/%=%))
	@scripts/embed --list manual $(@:.o=)/* >$(@:.o=.c) && $(CC) -c -o $@ $(@:.o=.c)

-include $(call files_under,$(addprefix $(BUILD)/,objects sanitize bench),%.d)

clean:
	rm -rf $(BUILD) autom4te.cache configure configure~ config.log config.mk config.status

# ---- Tools, installed when they are missing ----

PACKAGE_GROUPS := $(addprefix packages-,run test lint fuzz package plugins console)
.PHONY: $(PACKAGE_GROUPS) venv
$(PACKAGE_GROUPS): packages-%:
	@scripts/install-packages $*

venv: $(VENV)/installed
$(VENV)/installed: tests/requirements.txt | packages-test
	@echo "Installing the Python packages of $< into $(VENV)"
	@test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	@$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# For a suite's own requirements. Two of pip must not write to one environment at once.
ADD_TO_VENV = flock $(VENV) $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<

# Installing this package would start a service, so it is only unpacked.
PROMETHEUS = $(BUILD)/prometheus/usr/bin
DOWNLOAD_PROMETHEUS = (cd $(BUILD)/prometheus && apt-get download -qq -o APT::Sandbox::User=root prometheus)

$(PROMETHEUS): | packages-test
	@echo "Unpacking Debian's Prometheus into $(BUILD)/prometheus"
	@rm -rf $(BUILD)/prometheus && mkdir -p $(BUILD)/prometheus
	@$(DOWNLOAD_PROMETHEUS) || { scripts/install-packages index && $(DOWNLOAD_PROMETHEUS); }
	@dpkg-deb --extract $(BUILD)/prometheus/*.deb $(BUILD)/prometheus

# Flush and compaction run this program. Tarn looks for it beside itself.
DUCKDB_VERSION = 1.5.5

.PHONY: duckdb
duckdb: $(BUILD)/duckdb
	@for kind in sanitize threads; do mkdir -p $(BUILD)/$$kind && ln -sf ../duckdb $(BUILD)/$$kind/duckdb; done

$(BUILD)/duckdb: | packages-run
	@echo "Installing DuckDB $(DUCKDB_VERSION) as $@"
	@rm -rf $@-install && python3 -m venv $@-install
	@$@-install/bin/pip install --quiet --disable-pip-version-check --target $@-install/files duckdb-cli==$(DUCKDB_VERSION)
	@install -m 755 $@-install/files/duckdb_cli/duckdb $@ && rm -rf $@-install

PYTHON = PYTHONPATH="$(CURDIR)/clients/python/src" $(VENV)/bin/python
SANITIZED = TARN_BINARY="$(abspath $(BUILD)/sanitize/tarn)"
OPTIMISED = TARN_BINARY="$(abspath $(BUILD)/tarn)"

# ---- Running ----

DEMO_EXTENSIONS = $(BUILD)/duckdb-extensions

$(DEMO_EXTENSIONS): | packages-run
	@echo "Installing DuckDB's extensions for Iceberg into $@"
	@rm -rf $@-install && python3 -m venv $@-install
	@$@-install/bin/pip install --quiet --disable-pip-version-check --no-deps --target $@-install/files \
		$(patsubst %,duckdb-extension-%==$(DUCKDB_VERSION),avro httpfs iceberg)
	@mv $@-install/files $@ && rm -rf $@-install

.PHONY: demo run bench
demo: $(BUILD)/tarn duckdb $(DEMO_EXTENSIONS) packages-run
	@scripts/demo $< $(DEMO_EXTENSIONS)

run: $(BUILD)/tarn duckdb packages-run
	$< serve --data-dir "$(DATA_DIR)" $(if $(TARN_ALLOW_PATH),,--allow-path etc/sample) $(RUN_ARGS)

$(BUILD)/bench/%: bench/%.c $(CONFIG)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIBS)

ICEBERG_CATALOG = $(BUILD)/java/iceberg-catalog/packaged
in_iceberg_catalog = $(subst --file clients/java/,--batch-mode --file bench/iceberg-catalog/,$1)

$(ICEBERG_CATALOG): clients/java/pom.xml $(call files_under,bench/iceberg-catalog,%.xml %.java) | packages-plugins
	@echo "MVN  $(@D)"
	@rm -rf $(@D)/lib
	@$(call in_iceberg_catalog,$(MAVEN)) -DskipTests package
	@touch $@

bench: $(BUILD)/tarn $(patsubst %.c,$(BUILD)/%,$(wildcard bench/*.c)) duckdb engine-spark engine-trino $$(ICEBERG_JARS) \
		$(ICEBERG_CATALOG)
	$(ENGINES) $(OPTIMISED) $(PYTHON) -m bench $(BENCH_ARGS)

# ---- Tests ----

UNIT_TARGETS := $(addprefix unit-,$(MODULES))
unit_programs = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/$1/*.c))
tested_objects = $(filter-out %/cli/main.o,$(call objects,$(BUILD)/sanitize,$(firstword $(subst /, ,$1))))

.PHONY: test unit $(UNIT_TARGETS) unit-python test-blackbox test-s3 test-iceberg test-outside model check-lake
test: unit $(BUILD)/sanitize/tarn venv duckdb
	@$(MAKE) test-blackbox

unit: $(UNIT_TARGETS) unit-python

# The fixtures in tests/conftest.py start servers, which these tests must do without.
unit-python: venv
	@$(PYTHON) -m pytest --noconftest tests/unit/python

$(UNIT_TARGETS): unit-%: $$(call unit_programs,$$*)
	@test -n "$^" || { echo "tests/unit/$* has no tests" >&2; exit 1; }
	@$(foreach program,$^,$(program) &&) true

$(BUILD)/sanitize/tests/unit/%.o: tests/unit/%.c $(CONFIG) | packages-test
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE) -Werror -Itests $(SANITIZE) -c -o $@ $<

$(BUILD)/unit/%: $(BUILD)/sanitize/tests/unit/%.o $$(call tested_objects,$$*)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS) $$($(PKG_CONFIG) --libs check)

# Writes the shared test vectors again, from what DuckDB does.
.PHONY: spec
spec: venv
	$(PYTHON) -m spec.generate

test-blackbox: $(BUILD)/sanitize/tarn venv duckdb $(PROMETHEUS)
	TARN_PROMETHEUS="$(abspath $(PROMETHEUS))" $(SANITIZED) $(PYTHON) -m pytest -n 2 tests/blackbox $(PYTEST_ARGS)

WEED = $(BUILD)/seaweedfs/bin/weed

$(WEED):
	@command -v micromamba >/dev/null || { echo "make test-s3 needs micromamba, to install SeaweedFS" >&2; exit 1; }
	@echo "Installing SeaweedFS from conda-forge into $(BUILD)/seaweedfs"
	@micromamba create --quiet --yes --prefix "$(abspath $(BUILD)/seaweedfs)" --channel conda-forge seaweedfs=4.18

test-s3: $(BUILD)/sanitize/tarn venv duckdb $(WEED) stores
	TARN_WEED="$(abspath $(WEED))" $(ENGINES) $(SANITIZED) $(PYTHON) -m pytest tests/s3 $(PYTEST_ARGS)

ICEBERG_AWS_JARS = $(BUILD)/java/iceberg-aws/fetched

$(ICEBERG_AWS_JARS): | packages-plugins
	@$(call fetch_jars,org.apache.iceberg:iceberg-aws-bundle:1.12.0)

test-iceberg: $(BUILD)/sanitize/tarn duckdb engine-spark engine-trino $(WEED) stores $$(ICEBERG_JARS) $(ICEBERG_AWS_JARS)
	TARN_WEED="$(abspath $(WEED))" $(ENGINES) $(SANITIZED) $(PYTHON) -m pytest tests/iceberg $(PYTEST_ARGS)

test-outside: $(BUILD)/sanitize/tarn venv duckdb
	$(SANITIZED) $(PYTHON) -m pytest tests/outside --ignore tests/outside/engines --ignore tests/outside/console $(PYTEST_ARGS)

model: $(BUILD)/tarn venv duckdb
	$(OPTIMISED) $(PYTHON) -m tests.model --histories $(or $(HISTORIES),100) $(MODEL_ARGS)

ENGINE ?= python

.PHONY: engine-iceberg
engine-iceberg: venv

check-lake: $(BUILD)/tarn duckdb engine-$(ENGINE)
	@test -n "$(LAKE)" || { echo "usage: make check-lake LAKE=DIR [ENGINE=duckdb|iceberg|spark|trino]" >&2; exit 2; }
	@$(ENGINES) $(OPTIMISED) $(PYTHON) scripts/check_lake.py "$(LAKE)" --engine $(ENGINE) $(CHECK_ARGS)
ifeq ($(ENGINE),duckdb)
	@$(OPTIMISED) $(PYTHON_WITH_DUCKDB_2) scripts/check_lake.py "$(LAKE)" --engine duckdb $(CHECK_ARGS)
endif

include scripts/package.mk scripts/plugins.mk $(wildcard tests/*/targets.mk)

# .ci/run runs several makes at once. Whatever two of them need, or one installs where others look, must be listed here.
.PHONY: test-prerequisites
test-prerequisites: $(PACKAGE_GROUPS) packages-test-package packages-test-image $(CONSOLE_VENV) $(DBT_VENV)/installed $(LINTERS) \
	duckdb engine-duckdb engine-spark engine-trino $(S3A_JARS) $(ICEBERG_JARS) $(ICEBERG_AWS_JARS) \
	$(WEED) $(PROMETHEUS) $(PGBOUNCER) $(BUILD)/tarn $(BUILD)/sanitize/tarn $(BUILD)/threads/tarn \
	$(IMAGE_BASE) $(IMAGE_TOOLS)/bin/helm $(BUNDLED_DUCKDB)/duckdb $(BUILD)/tarn.1

# ---- Lint ----

C_SOURCES := $(call files_under,src tests bench,%.c)
C_HEADERS := $(call files_under,include src tests bench,%.h)
SHELL_SCRIPTS := .ci/run $(filter-out %.py %.mk %/__pycache__,$(wildcard scripts/*))
PYTHON_SOURCES := $(wildcard scripts/*.py bench/*.py etc/sample/*.py) \
	$(wildcard bench/scenarios/*.py) spec/generate clients/python/src/tarn
TIDY_TARGETS := $(addprefix tidy-,$(MODULES))
module_sources = $(call files_under,src/$1 tests/unit/$1,%.c)
tidy_stamps = $(patsubst %,$(BUILD)/tidy/%.ok,$1)

.PHONY: lint lint-format lint-tidy $(TIDY_TARGETS) lint-includes lint-layers lint-python lint-shell format
lint: lint-format lint-includes lint-layers lint-shell lint-python lint-java lint-console lint-tidy

lint-format: packages-lint
	@clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-includes:
	@scripts/check-includes $(foreach module,$(MODULES),"$(module): $(call reachable,$(module))")

lint-layers:
	@scripts/check-layers $(CC) $(LANGUAGE)

lint-tidy: $(call tidy_stamps,$(C_SOURCES))

$(TIDY_TARGETS): tidy-%: $$(call tidy_stamps,$$(call module_sources,$$*))

$(BUILD)/tidy/%.ok: % $(C_HEADERS) .clang-tidy | packages-lint
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) -Itests -fno-caret-diagnostics
	@touch $@

lint-python: $(PLUGINS_VENV)
	$(VENV)/bin/ruff check --quiet .
	$(VENV)/bin/ruff format --quiet --check .
	$(VENV)/bin/mypy $(PYTHON_SOURCES)

.PHONY: lint-bench-java format-bench-java
lint-java: lint-bench-java
lint-bench-java: packages-plugins $(JDK25)/bin/javac
	$(call in_iceberg_catalog,$(MAVEN25)) compile spotless:check checkstyle:check

format-java: format-bench-java
format-bench-java: packages-plugins $(JDK25)/bin/javac
	$(call in_iceberg_catalog,$(MAVEN25)) spotless:apply

lint-shell: packages-lint
	shellcheck $(SHELL_SCRIPTS)

format: packages-lint venv format-java format-console
	@clang-format -i $(C_SOURCES) $(C_HEADERS)
	$(VENV)/bin/ruff format --quiet .
