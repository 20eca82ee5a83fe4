# `make test-faults` breaks things under load. `make test-threads` runs the concurrent tests under ThreadSanitizer.

# AddressSanitizer would slow down 200 starts, and hide how much memory Tarn takes.
UNSANITIZED_FAULTS := $(patsubst %,tests/faults/test_%.py,under_load overload ledger iceberg_transfers)
SANITIZED_FAULTS := $(filter-out $(UNSANITIZED_FAULTS),$(wildcard tests/faults/test_*.py))

THREAD_SANITIZE = -O1 -g -fno-omit-frame-pointer -fsanitize=thread
THREADED_TESTS := $(patsubst %,tests/blackbox/commit/test_%.py,racing transfers idempotency) \
	tests/blackbox/feed/test_following.py \
	tests/blackbox/plan/test_following.py::test_plans_are_whole_and_fresh_while_duckdb_commits_flushes_merges_and_expires \
	tests/blackbox/plan/test_large_tables.py::test_many_plans_that_meet_a_cold_table_are_all_right \
	tests/blackbox/plan/test_large_tables.py::test_tables_that_evict_each_other_stay_right_and_fresh \
	tests/iceberg/test_racing.py tests/blackbox/server/test_many_lakes.py \
	tests/faults/test_shared_connections.py::test_lakes_that_want_more_connections_than_the_least_limit_all_get_on \
	tests/daily/rows/test_uploads.py tests/daily/rows/test_json.py::test_requests_that_make_and_change_one_table_at_once_all_land \
	tests/daily/lock/test_staging.py::test_large_commits_of_two_replicas_land_and_a_resend_lands_once \
	tests/daily/load/test_job.py::test_its_starter_can_cancel_a_load \
	tests/maintenance/test_jobs.py tests/maintenance/test_scheduler.py tests/faults/test_under_load.py \
	tests/faults/test_hanging.py::test_a_frozen_server_gets_every_queued_request_a_503_and_service_returns

$(BUILD)/threads/tarn: $(call objects,$(BUILD)/threads,cli)
	@echo "LINK $@"
	@$(CC) $(THREAD_SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/threads/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	@echo "CC   $< (for ThreadSanitizer)"
	@$(COMPILE) -Werror $(THREAD_SANITIZE) -c -o $@ $<

$(BUILD)/threads/embedded/%.o: % scripts/embed
	@$(EMBED)

-include $(call files_under,$(BUILD)/threads,%.d)

.PHONY: test-faults test-threads
test-faults: $(BUILD)/tarn $(BUILD)/sanitize/tarn venv
	$(OPTIMISED) $(PYTHON) -m pytest -n 2 --dist worksteal $(UNSANITIZED_FAULTS) $(PYTEST_ARGS)
	$(SANITIZED) $(PYTHON) -m pytest -n 3 --dist worksteal $(SANITIZED_FAULTS) $(PYTEST_ARGS)

test-threads: $(BUILD)/threads/tarn venv duckdb
	TARN_BINARY="$(abspath $<)" TARN_KILLS=5 $(PYTHON) -m pytest -n 2 --dist worksteal $(THREADED_TESTS) $(PYTEST_ARGS)
