/* Telling the names that engines give their files from those that a caller may search for. */
#include "shared_folder.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/db/visibility.h"

#define WILDCARDS "*?["

/* How DuckDB and the clients, a job, and a commit that links or copies a file begin its name. */
static const char *const ENGINE_PREFIXES[] = {"ducklake-",  "tarn-",   "restored-", "cloned-",
                                              "published-", "shared-", "dropped-"};

bool shared_folder_detect(DbConnection *db, Arena *arena, const Rights *rights, const Table *table, bool *is_shared,
                          Error *error)
{
    IdList others = {0};

    db_read_tables_in_same_folder(db, arena, table->id, table->version->path, &others);
    if (!db_flush(db, error))
        return false;
    *is_shared = false;
    VECTOR_EACH (other, &others) {
        TableHistory history;

        if (!db_load_table(db, arena, *other, &history, error))
            return false;
        *is_shared |= history.versions.count > 0 && history_level(&history, rights) < LEVEL_WRITE;
    }
    return true;
}

static const char *last_segment(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash == NULL ? path : slash + 1;
}

/* Whether a name that begins with the first `size` bytes of `start` can be an engine's. */
static bool may_be_engine_name(const char *start, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(ENGINE_PREFIXES); i++) {
        if (strncmp(start, ENGINE_PREFIXES[i], MIN_OF(size, strlen(ENGINE_PREFIXES[i]))) == 0)
            return true;
    }
    return false;
}

static bool refuse(size_t position, Error *error)
{
    error_fill(error, ERROR_FORBIDDEN, "this pattern may match files of another table, which has the same folder");
    error_fill_hint(error, "name each file, or begin the pattern's last part with a prefix of your own");
    return error_under_item(error, "paths", position);
}

bool shared_folder_check_patterns(const TextList *patterns, Error *error)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *name = last_segment(patterns->items[i]);
        size_t plain = strcspn(name, WILDCARDS);
        bool takes_any_name = text_equal(name, "*") || text_equal(name, "**") || text_equal(name, "*.parquet");

        if (name[plain] != '\0' && !takes_any_name && may_be_engine_name(name, plain))
            return refuse(i, error);
    }
    return true;
}

bool shared_folder_check_matches(const TextList *patterns, const ImportPaths *found, Error *error)
{
    for (size_t i = 0; i < found->paths.count; i++) {
        size_t position = (size_t)found->patterns.items[i];

        if (strpbrk(patterns->items[position], WILDCARDS) != NULL &&
            may_be_engine_name(last_segment(found->paths.items[i]), SIZE_MAX))
            return refuse(position, error);
    }
    return true;
}
