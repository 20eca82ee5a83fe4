#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/driver.h"
#include "tarn/base/buffer.h"
#include "unit/unit.h"

static char root[] = "/tmp/tarn-storage-XXXXXX";
static Storage *storage;
static Error error;

static const char *at(const char *relative)
{
    return arena_printf(arena, "%s/%s", root, relative);
}

static void make_file(const char *relative, const char *content)
{
    char *path = arena_copy_text(arena, at(relative));

    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");

    ck_assert_ptr_nonnull(file);
    fputs(content, file);
    ck_assert_int_eq(fclose(file), 0);
}

static void make_link(const char *relative, const char *target)
{
    ck_assert_int_eq(symlink(at(target), at(relative)), 0);
}

/* Makes a fresh folder, in which only `data_path` is allowed. */
static void begin(const char *data_path)
{
    memset(root + strlen(root) - 6, 'X', 6);
    ck_assert_ptr_nonnull(mkdtemp(root));
    make_file("lake/a.parquet", "0123456789");
    make_file("outside/secret.parquet", "secret");
    storage = storage_new(&(LocationOptions){.path = at(data_path)});
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static void end(void)
{
    storage_free(storage);
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* The matches without the root, or the error's code. */
static const char *matches(const char *pattern)
{
    TextList paths = {0};
    Buffer out = {0};

    if (!storage_glob(storage, arena, at(pattern), &paths, &error))
        return error_code_name(error.code);
    for (size_t i = 0; i < paths.count; i++)
        buffer_printf(&out, "%s%s", i == 0 ? "" : " ", paths.items[i] + strlen(root) + 1);
    return buffer_finish(&out, arena);
}

/* The file's size and last bytes, or the error's code. */
static const char *tail_of(const char *relative, size_t size)
{
    Bytes tail;
    int64_t file_size;

    if (!storage_read_tail(storage, arena, at(relative), size, &tail, &file_size, &error))
        return error_code_name(error.code);
    return arena_printf(arena, "%" PRId64 ":%s", file_size, arena_copy_bytes(arena, tail));
}

START_TEST(tail_is_the_end_or_all_of_a_file)
{
    begin("lake//");
    make_file("lake/empty", "");
    ck_assert_str_eq(tail_of("lake/a.parquet", 4), "10:6789");
    ck_assert_str_eq(tail_of("lake/./x/../a.parquet", 400), "10:0123456789");
    ck_assert_str_eq(tail_of("lake/empty", 8), "0:");
    end();
}
END_TEST

START_TEST(only_regular_files_are_read)
{
    begin("lake");
    ck_assert_int_eq(mkfifo(at("lake/pipe.parquet"), 0600), 0);
    ck_assert_str_eq(tail_of("lake/pipe.parquet", 8), "invalid_file");
    ck_assert_str_eq(matches("lake/*.parquet"), "lake/a.parquet");
    ck_assert_str_eq(matches("lake/"), "invalid_file");
    ck_assert_ptr_nonnull(strstr(error.hint, "*.parquet"));
    ck_assert_str_eq(tail_of("lake/gone.parquet", 8), "invalid_file");
    ck_assert_ptr_nonnull(strstr(error.message, "lake/gone.parquet does not exist"));
    end();
}
END_TEST

START_TEST(links_out_of_the_allowed_places_are_forbidden)
{
    begin("lake");
    make_link("lake/file.link", "outside/secret.parquet");
    make_link("lake/folder", "outside");
    make_link("lake/inner.ok", "lake/a.parquet");
    ck_assert_str_eq(tail_of("lake/file.link", 8), "forbidden");
    ck_assert_ptr_nonnull(strstr(error.hint, "--allow-path"));
    ck_assert_str_eq(tail_of("lake/folder/secret.parquet", 8), "forbidden");
    ck_assert_str_eq(matches("lake/*.link"), "forbidden");
    ck_assert_str_eq(matches("lake/folder/*"), "forbidden");
    ck_assert_str_eq(matches("lake/fol*/*"), "forbidden");
    ck_assert_ptr_null(strstr(error.message, "secret"));
    ck_assert_str_eq(matches("*/*.parquet"), "forbidden");
    ck_assert_str_eq(matches("lake/**/*.parquet"), "lake/a.parquet");
    ck_assert_str_eq(tail_of("lake/inner.ok", 2), "10:89");
    end();
}
END_TEST

START_TEST(data_path_may_be_a_link)
{
    begin("alias");
    make_link("alias", "lake");
    ck_assert_str_eq(tail_of("alias/a.parquet", 2), "10:89");
    ck_assert_str_eq(matches("alias/*"), "alias/a.parquet");
    storage_free(storage);
    storage = storage_new(&(LocationOptions){.path = at("alias")});
    ck_assert_str_eq(tail_of("lake/a.parquet", 2), "10:89");
    end();
}
END_TEST

START_TEST(patterns_match_in_byte_order)
{
    begin("lake");
    make_file("lake/B.parquet", "");
    make_file("lake/.hidden.parquet", "");
    make_file("lake/.staging/c.parquet", "");
    make_file("lake/y=1/m=2/d.parquet", "");
    make_file("lake/y=1/e.csv", "");
    make_link("lake/y=1/loop", "lake");
    ck_assert_str_eq(matches("lake/*.parquet"), "lake/B.parquet lake/a.parquet");
    ck_assert_str_eq(matches("lake//[a-c].par?uet"), "lake/a.parquet");
    ck_assert_str_eq(matches("lake/*/m=2/*"), "lake/y=1/m=2/d.parquet");
    ck_assert_str_eq(matches("lake/**/*.parquet"), "lake/B.parquet lake/a.parquet lake/y=1/m=2/d.parquet");
    ck_assert_str_eq(matches("lake/y=1/**"), "lake/y=1/e.csv lake/y=1/m=2/d.parquet");
    ck_assert_str_eq(matches("lake/**/m=2/d.parquet"), "lake/y=1/m=2/d.parquet");
    ck_assert_str_eq(matches("lake/.h*"), "lake/.hidden.parquet");
    ck_assert_str_eq(matches("lake/*.orc"), "invalid_file");
    ck_assert_str_eq(matches("lake/**/x/**/y"), "invalid_request");
    end();
}
END_TEST

START_TEST(names_that_look_like_patterns_are_found)
{
    begin("odd[1]");
    make_file("odd[1]/[ab].parquet", "");
    make_file("odd[1]/a.parquet", "");
    make_file("odd1/b.parquet", "");
    ck_assert_str_eq(matches("odd[1]/[ab].parquet"), "odd[1]/[ab].parquet");
    ck_assert_str_eq(matches("odd[1]/?.parquet"), "odd[1]/a.parquet");
    end();
}
END_TEST

START_TEST(a_range_is_read_whole_or_not_at_all)
{
    Bytes bytes;

    begin("lake");
    ck_assert(storage_read_range(storage, arena, at("lake/a.parquet"), 3, 4, &bytes, &error));
    ck_assert_str_eq(arena_copy_bytes(arena, bytes), "3456");
    ck_assert(!storage_read_range(storage, arena, at("lake/a.parquet"), 7, 4, &bytes, &error));
    ck_assert_int_eq(error.code, ERROR_INVALID_FILE);
    end();
}
END_TEST

START_TEST(a_duplicate_is_new_and_outlives_its_source)
{
    struct stat status;

    begin("lake");
    FileDuplicate files[] = {{.from = at("lake/gone"), .to = at("lake/x/gone")},
                             {.from = at("lake/a.parquet"), .to = at("lake/t/k=1/b.parquet")}};

    ck_assert_int_eq(utimensat(AT_FDCWD, files[1].from, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    ck_assert(storage_duplicate(storage, arena, files, COUNT_OF(files), &error));
    ck_assert(files[0].missing && !files[1].missing);
    ck_assert_int_eq(unlink(files[1].from), 0);
    ck_assert_int_eq(stat(files[1].to, &status), 0);
    ck_assert_int_eq(status.st_size, 10);
    ck_assert_int_gt(status.st_mtime, 1);
    end();
}
END_TEST

START_TEST(a_failed_duplication_leaves_and_replaces_nothing)
{
    begin("lake");
    make_file("lake/taken", "other");
    make_link("lake/out", "outside");
    make_link("lake/secret", "outside/secret.parquet");
    const char *const refused[][2] = {
        {"lake/a.parquet", "lake/taken"}, {"lake/a.parquet", "lake/out/new/b"}, {"lake/secret", "lake/c"}};

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        FileDuplicate files[] = {{.from = at("lake/a.parquet"), .to = at("lake/b")},
                                 {.from = at(refused[i][0]), .to = at(refused[i][1])}};

        ck_assert(!storage_duplicate(storage, arena, files, COUNT_OF(files), &error));
        ck_assert_int_ne(access(at("lake/b"), F_OK), 0);
    }
    struct stat status;

    ck_assert_int_ne(access(at("outside/new"), F_OK), 0);
    ck_assert_int_eq(stat(at("lake/taken"), &status), 0);
    ck_assert_int_eq(status.st_size, 5);
    end();
}
END_TEST

/* Allows `outside` too, with a driver of its own, as every location in a bucket has. */
static void add_second_driver(void)
{
    static Driver second = {.type = &LOCAL_DRIVER_TYPE};

    storage_add_location(storage, &(LocationOptions){.path = at("outside")});
    storage->mounts.items[storage->mounts.count - 1].driver = &second;
}

START_TEST(one_duplication_may_span_drivers)
{
    begin("lake");
    add_second_driver();
    FileDuplicate files[] = {{.from = at("lake/a.parquet"), .to = at("lake/b")},
                             {.from = at("outside/secret.parquet"), .to = at("outside/c")},
                             {.from = at("lake/a.parquet"), .to = at("lake/d")}};

    ck_assert_msg(storage_duplicate(storage, arena, files, COUNT_OF(files), &error), "%s", error.message);
    ck_assert_str_eq(tail_of("lake/b", 2), "10:89");
    ck_assert_str_eq(tail_of("outside/c", 2), "6:et");
    ck_assert_str_eq(tail_of("lake/d", 2), "10:89");
    end();
}
END_TEST

START_TEST(a_failure_of_one_driver_undoes_the_duplicates_of_the_others)
{
    begin("lake");
    add_second_driver();
    FileDuplicate files[] = {{.from = at("lake/gone"), .to = at("lake/a.parquet")},
                             {.from = at("lake/a.parquet"), .to = at("lake/b")},
                             {.from = at("lake/a.parquet"), .to = at("outside/secret.parquet")}};

    ck_assert(!storage_duplicate(storage, arena, files, COUNT_OF(files), &error));
    ck_assert_int_ne(access(at("lake/b"), F_OK), 0);
    ck_assert_str_eq(tail_of("lake/a.parquet", 2), "10:89");
    ck_assert_str_eq(tail_of("outside/secret.parquet", 2), "6:et");
    end();
}
END_TEST

UNIT_MAIN("storage_local", tail_is_the_end_or_all_of_a_file, only_regular_files_are_read,
          links_out_of_the_allowed_places_are_forbidden, data_path_may_be_a_link, patterns_match_in_byte_order,
          names_that_look_like_patterns_are_found, a_range_is_read_whole_or_not_at_all,
          a_duplicate_is_new_and_outlives_its_source, a_failed_duplication_leaves_and_replaces_nothing,
          one_duplication_may_span_drivers, a_failure_of_one_driver_undoes_the_duplicates_of_the_others)
