/* Working out a caller's level from its grants, and the errors that keep hidden objects hidden. */
#include "tarn/lake/rights.h"

#include "tarn/base/text.h"

static const char *const LEVEL_NAMES[] = {"none", "read", "write", "admin"};

const char *level_name(Level level)
{
    return LEVEL_NAMES[level];
}

bool level_parse(const char *text, Level *level, Error *error)
{
    for (*level = LEVEL_ADMIN; *level > LEVEL_NONE; --*level) {
        if (text_same_name(text, LEVEL_NAMES[*level]))
            return true;
    }
    return error_set(error, ERROR_INVALID_REQUEST, "a grant's level is read, write or admin");
}

bool rights_cover_lake(const Rights *rights, Level level)
{
    return rights == NULL || rights->lake >= level;
}

Level rights_highest(const Rights *rights)
{
    Level highest = rights == NULL ? LEVEL_ADMIN : rights->lake;

    for (size_t i = 0; highest < LEVEL_ADMIN && i < rights->objects.count; i++)
        highest = MAX_OF(highest, rights->objects.items[i].level);
    for (size_t i = 0; highest < LEVEL_WRITE && i < rights->names.count; i++)
        highest = MAX_OF(highest, rights->names.items[i].level);
    return highest;
}

static Level raise_level(const Rights *rights, int64_t id, Level level)
{
    size_t count;
    const ObjectRight *run = RUN_OF(&rights->objects, id, id, &count);

    for (size_t i = 0; i < count; i++)
        level = MAX_OF(level, run[i].level);
    return level;
}

Level rights_level(const Rights *rights, const IdList *lineage, int64_t id)
{
    if (rights == NULL)
        return LEVEL_ADMIN;
    Level level = raise_level(rights, id, rights->lake);

    VECTOR_EACH (schema, lineage)
        level = raise_level(rights, *schema, level);
    return level;
}

Level rights_table_level(const Rights *rights, const IdList *lineage, int64_t id, const char *name)
{
    Level level = rights_level(rights, lineage, id);
    size_t count;

    if (level >= LEVEL_WRITE || rights->names.count == 0)
        return level;
    const NameRight *run = RUN_OF(&rights->names, schema_id, lineage->items[lineage->count - 1], &count);

    for (size_t i = 0; i < count; i++) {
        if (text_same_name(run[i].name, name))
            level = MAX_OF(level, run[i].level);
    }
    return level;
}

bool rights_hide_table(const char *name, Error *error)
{
    return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no %s that you may read", name);
}

bool rights_hide_schema(const char *name, Error *error)
{
    return error_set(error, ERROR_SCHEMA_NOT_FOUND, "there is no schema %s that you may read", name);
}

bool rights_refuse(Level needed, const char *noun, const char *name, Error *error)
{
    error_fill(error, ERROR_FORBIDDEN, "this needs a grant of %s on %s %s", level_name(needed), noun, name);
    return error_hint(error, "GET whoami lists your grants");
}

bool error_is_unknown_name(const Error *error)
{
    return error->code == ERROR_TABLE_NOT_FOUND || error->code == ERROR_SCHEMA_NOT_FOUND;
}

bool rights_check_table(const Rights *rights, Level needed, const IdList *lineage, int64_t id, const char *name,
                        Error *error)
{
    return level_check_table(rights_level(rights, lineage, id), needed, name, error);
}

bool level_check_table(Level level, Level needed, const char *name, Error *error)
{
    if (level == LEVEL_NONE)
        return rights_hide_table(name, error);
    return level >= needed || rights_refuse(needed, "table", name, error);
}

bool rights_mask_not_found(const Rights *rights, const char *name, Error *error)
{
    if (rights_cover_lake(rights, LEVEL_READ) || !error_is_unknown_name(error))
        return false;
    return rights_hide_table(name, error);
}

bool rights_check_found_schema(const Rights *rights, const IdList *lineage, const char *name, Error *error)
{
    if (lineage == NULL && (!error_is_unknown_name(error) || rights_cover_lake(rights, LEVEL_WRITE)))
        return false;
    return (lineage != NULL && rights_level(rights, lineage, NONE) >= LEVEL_WRITE) ||
           rights_refuse(LEVEL_WRITE, "schema", name, error);
}
