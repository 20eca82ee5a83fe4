# `make test-faults` breaks things under load. `make test-threads` runs the concurrent tests under ThreadSanitizer.

# AddressSanitizer would slow down 200 starts, and hide how much memory Tarn takes.
UNSANITIZED_FAULTS := $(patsubst %,tests/faults/test_%.py,under_load overload ledger)
SANITIZED_FAULTS := $(filter-out $(UNSANITIZED_FAULTS),$(wildcard tests/faults/test_*.py))

THREAD_SANITIZE = -O1 -g -fno-omit-frame-pointer -fsanitize=thread
THREADED_TESTS := $(patsubst %,tests/blackbox/test_%.py,racing transfers following changes_following large_tables \
	idempotency) tests/faults/test_under_load.py

$(BUILD)/threads/tarn: $(call objects,$(BUILD)/threads,cli)
	@echo "LINK $@"
	@$(CC) $(THREAD_SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/threads/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	@echo "CC   $< (for ThreadSanitizer)"
	@$(COMPILE) $(THREAD_SANITIZE) -c -o $@ $<

$(BUILD)/threads/embedded/%.o: % scripts/embed
	@$(EMBED)

-include $(wildcard $(BUILD)/threads/src/*/*.d)

.PHONY: test-faults test-threads
test-faults: $(BUILD)/tarn $(BUILD)/sanitize/tarn venv
	$(OPTIMISED) $(PYTHON) -m pytest -n 2 --dist worksteal $(UNSANITIZED_FAULTS) $(PYTEST_ARGS)
	$(SANITIZED) $(PYTHON) -m pytest -n 2 --dist worksteal $(SANITIZED_FAULTS) $(PYTEST_ARGS)

test-threads: $(BUILD)/threads/tarn venv
	TARN_BINARY="$(abspath $<)" TARN_KILLS=10 $(PYTHON) -m pytest -n 2 $(THREADED_TESTS) $(PYTEST_ARGS)
