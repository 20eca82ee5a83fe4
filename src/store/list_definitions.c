/*
 * The definitions of a page of views or macros. Not all their tables have an index on the id, so each is read once for
 * the page's range of ids, and rows are matched here.
 */
#include "connection.h"
#include "tarn/store/list.h"

typedef struct {
    Arena *arena;
    IdList ids;
    ViewDefinition *views;
    MacroDefinition *macros;
} DefinitionLoad;

static DefinitionLoad begin_load(Arena *arena, const ObjectPage *page)
{
    DefinitionLoad load = {.arena = arena};

    VECTOR_EACH (object, &page->objects)
        *VECTOR_ADD(arena, &load.ids) = object->id;
    return load;
}

/* Where in the page the object of the row's first column is. False if it is not there. */
static bool find_position(const DefinitionLoad *load, const Row *row, size_t *position)
{
    int64_t id = row_int(row, 0);

    *position = ids_lower_bound(load->ids.items, load->ids.count, id);
    return *position < load->ids.count && load->ids.items[*position] == id;
}

/* Reads "a","b""c". */
static TextList split_aliases(Arena *arena, Bytes text)
{
    TextList aliases = {0};

    for (size_t at = 0; at < text.size; at++) {
        Buffer alias = {0};

        for (bool quoted = false; at < text.size && (quoted || text.data[at] != ','); at++) {
            if (text.data[at] != '"')
                buffer_add_char(&alias, text.data[at]);
            else if (quoted && at + 1 < text.size && text.data[at + 1] == '"')
                buffer_add_char(&alias, text.data[at++]);
            else
                quoted = !quoted;
        }
        *VECTOR_ADD(arena, &aliases) = buffer_finish(&alias, arena);
    }
    return aliases;
}

static bool take_view(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position;

    (void)error;
    if (find_position(load, row, &position))
        load->views[position] = (ViewDefinition){.dialect = row_text(load->arena, row, 1),
                                                 .sql = row_text(load->arena, row, 2),
                                                 .column_aliases = split_aliases(load->arena, row->cells[3])};
    return true;
}

static bool take_view_comment(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position;

    (void)error;
    if (find_position(load, row, &position))
        load->views[position].comment = row_text(load->arena, row, 1);
    return true;
}

static bool take_column_comment(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position;

    (void)error;
    if (find_position(load, row, &position))
        *VECTOR_ADD(load->arena, &load->views[position].column_comments) =
            (ViewColumnComment){row_text(load->arena, row, 1), row_text(load->arena, row, 2)};
    return true;
}

bool store_load_views(Store *store, Arena *arena, const ObjectPage *page, int64_t snapshot, ViewDefinition **views,
                      Error *error)
{
    DefinitionLoad load = begin_load(arena, page);

    *views = load.views = ARENA_ARRAY(arena, ViewDefinition, load.ids.count);
    if (load.ids.count == 0)
        return true;
    int64_t first = load.ids.items[0];
    int64_t last = load.ids.items[load.ids.count - 1];

    store_queue(store,
                "SELECT view_id, dialect, sql, coalesce(column_aliases, '') FROM ducklake_view"
                " WHERE view_id BETWEEN $1 AND $2 AND " LIVE_AT("$3"),
                PARAMS(param_int(store, first), param_int(store, last), param_int(store, snapshot)), take_view, &load);
    store_queue(store,
                "SELECT object_id, value FROM ducklake_tag WHERE object_id BETWEEN $1 AND $2 AND key = 'comment'"
                " AND " LIVE_AT("$3") " ORDER BY begin_snapshot",
                PARAMS(param_int(store, first), param_int(store, last), param_int(store, snapshot)), take_view_comment,
                &load);
    if (store->database->format->has_view_column_tags)
        store_queue(store,
                    "SELECT view_id, column_name, value FROM ducklake_view_column_tag WHERE view_id BETWEEN $1 AND $2"
                    " AND key = 'comment' AND column_name IS NOT NULL AND value IS NOT NULL AND " LIVE_AT("$3"),
                    PARAMS(param_int(store, first), param_int(store, last), param_int(store, snapshot)),
                    take_column_comment, &load);
    return store_flush(store, error);
}

static bool take_implementation(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position;

    (void)error;
    if (find_position(load, row, &position))
        *VECTOR_ADD(load->arena, &load->macros[position]) = (MacroImplementation){
            .id = row_int(row, 1),
            .dialect = row_text(load->arena, row, 2),
            .sql = row_text(load->arena, row, 3),
            .type = row_text(load->arena, row, 4),
        };
    return true;
}

static bool take_parameter(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position;

    (void)error;
    if (!find_position(load, row, &position))
        return true;
    VECTOR_EACH (implementation, &load->macros[position]) {
        if (implementation->id == row_int(row, 1))
            *VECTOR_ADD(load->arena, &implementation->parameters) =
                (MacroParameter){row_text(load->arena, row, 2), row_text(load->arena, row, 3),
                                 row_text(load->arena, row, 4), row_text(load->arena, row, 5)};
    }
    return true;
}

bool store_load_macros(Store *store, Arena *arena, const ObjectPage *page, MacroDefinition **macros, Error *error)
{
    DefinitionLoad load = begin_load(arena, page);

    *macros = load.macros = ARENA_ARRAY(arena, MacroDefinition, load.ids.count);
    if (load.ids.count == 0)
        return true;
    int64_t first = load.ids.items[0];
    int64_t last = load.ids.items[load.ids.count - 1];

    store_queue(store,
                "SELECT macro_id, impl_id, dialect, sql, type FROM ducklake_macro_impl"
                " WHERE macro_id BETWEEN $1 AND $2 ORDER BY impl_id",
                PARAMS(param_int(store, first), param_int(store, last)), take_implementation, &load);
    /* "No default" is the text NULL. Only its type tells it from the string 'NULL'. */
    store_queue(store,
                "SELECT macro_id, impl_id, parameter_name, parameter_type,"
                " CASE WHEN default_value <> 'NULL' OR default_value_type = 'varchar' THEN default_value END,"
                " coalesce(default_value_type, '') FROM ducklake_macro_parameters"
                " WHERE macro_id BETWEEN $1 AND $2 ORDER BY column_id",
                PARAMS(param_int(store, first), param_int(store, last)), take_parameter, &load);
    return store_flush(store, error);
}
