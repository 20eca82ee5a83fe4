# Fuzzing with libFuzzer, under AddressSanitizer and UBSan. Each tests/fuzz/NAME.c is a target.

FUZZ_TARGETS ?= parquet deletes manifest filter value request ndjson arrow load
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang

FUZZ = $(BUILD)/fuzz
# Unlike gcc, clang does not define the macro by which the arena knows to poison its gaps.
FUZZ_FLAGS = $(SANITIZE) -D__SANITIZE_ADDRESS__
FUZZ_COMPILE = $(FUZZ_CC) $(LANGUAGE) $(WARNINGS) -Werror -Wno-missing-field-initializers -pthread -MMD -MP

# ---- Each target links only with what it exercises ----

fuzz_modules = $(foreach module,$1,$(call objects,$(FUZZ)/objects,$(module)))

$(FUZZ)/bin/parquet $(FUZZ)/bin/deletes: $(call fuzz_modules,parquet)
$(FUZZ)/bin/manifest: $(call fuzz_modules,json) $(patsubst %,$(FUZZ)/objects/src/manifest/%.o,reader foreign_spec \
	json_outline avro $(addprefix avro_,codec container record schema))
$(FUZZ)/bin/filter: $(call fuzz_modules,filter)
$(FUZZ)/bin/value: $(call fuzz_modules,value)
$(FUZZ)/bin/ndjson $(FUZZ)/bin/arrow: $(call fuzz_modules,duckdb) \
	$(patsubst %.c,$(FUZZ)/objects/%.o,$(wildcard src/rows/*.c src/rows/arrow/*.c))
$(FUZZ)/bin/load: $(call fuzz_modules,duckdb lake) $(patsubst %,$(FUZZ)/objects/src/load/%.o,source_column \
	$(addprefix input/,csv csv_header csv_reader csv_scan files json))
$(FUZZ)/bin/request: $(call fuzz_modules,filter lake storage) $(patsubst %,$(FUZZ)/objects/src/%.o,http/target http/error \
	api/scan/plan_request \
	$(addprefix api/codec/,codec columns input table_keys) $(addprefix api/commit/,request operations clones data metadata tables views))

$(FUZZ)/bin/%: $(FUZZ)/objects/tests/fuzz/%.o
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

$(FUZZ)/objects/%.o: %.c $(CONFIG) | packages-fuzz
	@mkdir -p $(@D)
	@echo "CC   $< (for fuzzing)"
	@$(FUZZ_COMPILE) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

-include $(call files_under,$(FUZZ)/objects,%.d)

$(FUZZ)/seeds/written: $(wildcard tests/fuzz/*.py etc/sample/*.parquet) $(call files_under,src,%.c) $(VENV)/installed
	@rm -rf $(@D)
	@$(PYTHON) -m tests.fuzz $(@D)
	@touch $@

# ---- Running. An input that fails is kept in $(FUZZ)/found; give its path to $(FUZZ)/bin/NAME to repeat it. ----

FUZZ_LONG := $(addprefix fuzz-,$(FUZZ_TARGETS))
FUZZ_SHORT := $(addprefix test-fuzz-,$(FUZZ_TARGETS))
FUZZER = mkdir -p $(FUZZ)/found && UBSAN_OPTIONS=print_stacktrace=1 $< -max_len=4096 -timeout=60 \
	-dict=$(FUZZ)/seeds/$*.dict -artifact_prefix=$(FUZZ)/found/$*-

.PHONY: fuzz test-fuzz $(FUZZ_LONG) $(FUZZ_SHORT)
fuzz: $(FUZZ_LONG)
test-fuzz: $(FUZZ_SHORT)

# What a run learns stays in the corpus for the next one.
$(FUZZ_LONG): fuzz-%: $(FUZZ)/bin/% $(FUZZ)/seeds/written
	@mkdir -p $(FUZZ)/corpus/$*
	$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 $(FUZZ_ARGS) $(FUZZ)/corpus/$* $(FUZZ)/seeds/$*

# Starts from the seeds alone. Compared operands include addresses, which would make each run different.
$(FUZZ_SHORT): test-fuzz-%: $(FUZZ)/bin/% $(FUZZ)/seeds/written
	@rm -rf $(FUZZ)/short/$* && mkdir -p $(FUZZ)/short/$*
	@$(FUZZER) -seed=1 -runs=15000 -use_cmp=0 -reload=0 $(FUZZ)/short/$* $(FUZZ)/seeds/$* 2>$(FUZZ)/short/$*.log || \
		{ grep -v '^#[0-9]' $(FUZZ)/short/$*.log >&2; exit 1; }
	@echo "fuzz $*: $$(grep DONE $(FUZZ)/short/$*.log)"
