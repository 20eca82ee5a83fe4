/* What every unit test program shares. */
#ifndef TARN_TESTS_UNIT_H
#define TARN_TESTS_UNIT_H

#include <check.h>
#include <stdlib.h>

#include "tarn/base/arena.h"

/* Fresh for each test. */
static Arena *arena;

static inline void unit_setup(void)
{
    arena = arena_new();
}

static inline void unit_teardown(void)
{
    arena_free(arena);
}

static inline int unit_run(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);

    tcase_add_checked_fixture(all, unit_setup, unit_teardown);
    tcase_set_timeout(all, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);
    SRunner *runner = srunner_create(suite);

    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);

    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Ends a test file: UNIT_MAIN("name", first_test, second_test) */
#define UNIT_MAIN(name, ...)                                                                                           \
    int main(void)                                                                                                     \
    {                                                                                                                  \
        const TTest *tests[] = {__VA_ARGS__};                                                                          \
        return unit_run(name, tests, COUNT_OF(tests));                                                                 \
    }

#endif
