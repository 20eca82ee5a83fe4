#include <string.h>

#include "tarn/storage.h"
#include "unit/unit.h"

/* The first path is the data path. None has settings. */
static Storage *storage_of(const char *const *paths, size_t count)
{
    Storage *storage = storage_new(&(LocationOptions){.path = paths[0]});

    for (size_t i = 1; i < count; i++)
        storage_add_location(storage, &(LocationOptions){.path = paths[i]});
    return storage;
}

START_TEST(local_paths_are_normalised_and_keys_are_not)
{
    static const char *const CASES[][2] = {
        {"/d/./one.parquet", "/d/one.parquet"},
        {"//d///e/../one", "/d/one"},
        {"/../../d/", "/d"},
        {"/d/..", "/"},
        {"/d/.../..x", "/d/.../..x"},
        {"a/../../../b/c/..", "../../b"},
        {"./", "."},
        {"s3://bucket//a/./b", "s3://bucket//a/./b"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        ck_assert_str_eq(storage_normalize_path(arena, CASES[i][0]), CASES[i][1]);
    ck_assert(storage_path_is_absolute("/a") && storage_path_is_absolute("s3://b/a"));
    ck_assert(!storage_path_is_absolute("a/b://c") && !storage_path_is_absolute("c:d") &&
              !storage_path_is_absolute(""));
}
END_TEST

START_TEST(locations_end_on_folder_boundaries)
{
    static const struct {
        const char *path;
        ErrorCode code;
    } CASES[] = {
        {"/no/lake/t/a.parquet", ERROR_NONE},
        {"/no/lake2/a.parquet", ERROR_FORBIDDEN},
        {"/no/lake/../other/a.parquet", ERROR_FORBIDDEN},
        {"/no/other/../lake/a.parquet", ERROR_NONE},
        {"s3://bucket/in/a..b", ERROR_NONE},
        {"s3://bucket/inbox/a", ERROR_FORBIDDEN},
        {"s3://bucket/in/../a", ERROR_FORBIDDEN},
        {"s3://bucket/in/%2e%2E/a", ERROR_FORBIDDEN},
        {"gs://any/a", ERROR_NONE},
        {"no/lake/a.parquet", ERROR_INVALID_REQUEST},
    };
    Storage *storage = storage_of((const char *[]){"/no/lake//", "s3://bucket/in", "gs://", ""}, 4);

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Error error;
        ErrorCode code = storage_check_path(storage, arena, CASES[i].path, &error) ? ERROR_NONE : error.code;

        ck_assert_msg(code == CASES[i].code, "%s", CASES[i].path);
        ck_assert(code == ERROR_NONE || strstr(error.message, CASES[i].path) != NULL);
    }
    storage_free(storage);
}
END_TEST

START_TEST(urls_and_overlong_paths_are_not_read)
{
    Storage *storage = storage_of((const char *[]){"s3://bucket/", "/"}, 2);
    TextList paths = {0};
    Bytes tail;
    int64_t size;
    Error error;

    ck_assert(!storage_glob(storage, arena, "s3://bucket/*", &paths, &error));
    ck_assert_int_eq(error.code, ERROR_UNSUPPORTED);
    ck_assert(!storage_read_tail(storage, arena, "s3://bucket/a", 8, &tail, &size, &error));
    ck_assert_int_eq(error.code, ERROR_UNSUPPORTED);
    ck_assert(storage_check_path(storage, arena, "/anything", &error));
    ck_assert(!storage_check_path(storage, arena, arena_printf(arena, "/%0*d", STORAGE_PATH_LIMIT, 0), &error));
    ck_assert_int_eq(error.code, ERROR_TOO_LARGE);
    storage_free(storage);
}
END_TEST

UNIT_MAIN("storage_paths", local_paths_are_normalised_and_keys_are_not, locations_end_on_folder_boundaries,
          urls_and_overlong_paths_are_not_read)
