#include "tarn/lake.h"

#include <string.h>

#include "tarn/base/text.h"

static const char *const KIND_NAMES[CHANGE_KIND_COUNT] = {
    [CHANGE_UNKNOWN] = "unknown",
    [CHANGE_DROPPED_SCHEMA] = "dropped_schema",
    [CHANGE_DROPPED_TABLE] = "dropped_table",
    [CHANGE_DROPPED_VIEW] = "dropped_view",
    [CHANGE_DROPPED_SCALAR_MACRO] = "dropped_scalar_macro",
    [CHANGE_DROPPED_TABLE_MACRO] = "dropped_table_macro",
    [CHANGE_CREATED_SCHEMA] = "created_schema",
    [CHANGE_CREATED_TABLE] = "created_table",
    [CHANGE_CREATED_VIEW] = "created_view",
    [CHANGE_CREATED_SCALAR_MACRO] = "created_scalar_macro",
    [CHANGE_CREATED_TABLE_MACRO] = "created_table_macro",
    [CHANGE_INSERTED_INTO_TABLE] = "inserted_into_table",
    [CHANGE_DELETED_FROM_TABLE] = "deleted_from_table",
    [CHANGE_ALTERED_TABLE] = "altered_table",
    [CHANGE_ALTERED_VIEW] = "altered_view",
    [CHANGE_INLINED_INSERT] = "inlined_insert",
    [CHANGE_INLINED_DELETE] = "inlined_delete",
    [CHANGE_INLINE_FLUSH] = "inline_flush",
    [CHANGE_MERGE_ADJACENT] = "merge_adjacent",
    [CHANGE_REWRITE_DELETE] = "rewrite_delete",
    [CHANGE_COMPACTED_TABLE] = "compacted_table",
};

const char *change_kind_name(ChangeKind kind)
{
    return KIND_NAMES[kind];
}

static ChangeKind kind_named(const char *name)
{
    for (int kind = CHANGE_KIND_COUNT - 1; kind > CHANGE_UNKNOWN; kind--) {
        if (text_same_name(name, KIND_NAMES[kind]))
            return (ChangeKind)kind;
    }
    return text_same_name(name, "flushed_inlined") ? CHANGE_INLINE_FLUSH : CHANGE_UNKNOWN;
}

static Change parse_entry(Arena *arena, Bytes entry)
{
    char *text = arena_copy_bytes(arena, entry);
    char *colon = strchr(text, ':');
    Change change = {.id = NONE};
    Error ignored;

    if (colon != NULL) {
        *colon = '\0';
        change.kind = kind_named(text);
        *colon = ':';
        bool named = change.kind >= CHANGE_CREATED_SCHEMA && change.kind <= CHANGE_CREATED_TABLE_MACRO;

        if (change.kind != CHANGE_UNKNOWN &&
            (named ? name_split(arena, colon + 1, &change.name, &ignored) : text_to_count(colon + 1, &change.id)))
            return change;
    }
    change = (Change){.kind = CHANGE_UNKNOWN, .id = NONE};
    *VECTOR_ADD(arena, &change.name) = text;
    return change;
}

Changes changes_parse(Arena *arena, const char *text)
{
    Changes changes = {0};
    const char *at = text == NULL ? "" : text;

    do {
        const char *start = at;

        for (bool quoted = false; *at != '\0' && (quoted || *at != ','); at++)
            quoted ^= *at == '"';
        *VECTOR_ADD(arena, &changes) = parse_entry(arena, (Bytes){start, (size_t)(at - start)});
    } while (*at++ != '\0');
    return changes;
}

static void begin_entry(Buffer *out, ChangeKind kind)
{
    if (out->size > 0)
        buffer_add_char(out, ',');
    buffer_add_text(out, KIND_NAMES[kind]);
    buffer_add_char(out, ':');
}

const char *changes_format(Arena *arena, const Changes *changes)
{
    Buffer out = {0};

    for (ChangeKind kind = CHANGE_UNKNOWN + 1; kind < CHANGE_KIND_COUNT; kind++) {
        IdList ids = {0};

        VECTOR_EACH (change, changes) {
            if (change->kind != kind)
                continue;
            if (change->id != NONE) {
                *VECTOR_ADD(arena, &ids) = change->id;
                continue;
            }
            begin_entry(&out, kind);
            VECTOR_EACH (part, &change->name) {
                if (part != change->name.items)
                    buffer_add_char(&out, '.');
                buffer_add_quoted(&out, *part, '"');
            }
        }
        ids_sort(&ids);
        VECTOR_EACH (id, &ids) {
            begin_entry(&out, kind);
            buffer_add_int(&out, *id);
        }
    }
    return buffer_finish(&out, arena);
}
