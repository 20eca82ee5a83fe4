/* The definitions of a page of views or macros. */
#include "page.h"

#define PAGE_VIEWS " FROM ducklake_view WHERE " LIVE_IN_PAGE("view_id")
#define PAGE_COMMENTS " FROM ducklake_tag WHERE key = 'comment' AND " LIVE_IN_PAGE("object_id")
#define PAGE_COLUMN_COMMENTS " FROM ducklake_view_column_tag WHERE key = 'comment' AND " LIVE_IN_PAGE("view_id")
#define PAGE_IMPLEMENTATIONS " FROM ducklake_macro_impl WHERE " IN_PAGE("macro_id")
#define PAGE_PARAMETERS " FROM ducklake_macro_parameters WHERE " IN_PAGE("macro_id")

/* clang-format off */
#define VIEW_SIZES \
    "SELECT view_id, " SIZE_OF("sql") " + " SIZE_OF("column_aliases") PAGE_VIEWS \
    " UNION ALL SELECT object_id, " SIZE_OF("value") PAGE_COMMENTS
#define VIEW_COLUMN_SIZES " UNION ALL SELECT view_id, " SIZE_OF("column_name") " + " SIZE_OF("value") PAGE_COLUMN_COMMENTS
#define MACRO_SIZES \
    "SELECT macro_id, " ITEM_SIZE " + " SIZE_OF("sql") PAGE_IMPLEMENTATIONS \
    " UNION ALL SELECT macro_id, " ITEM_SIZE " + " SIZE_OF("parameter_name") " + " SIZE_OF("default_value") PAGE_PARAMETERS
/* clang-format on */

typedef struct {
    Arena *arena;
    IdList ids;
    ViewDefinition *views;
    MacroDefinition *macros;
} DefinitionLoad;

/* Where in the page the object of the row's first column is. */
static size_t position_of(const DefinitionLoad *load, const Row *row)
{
    return ids_lower_bound(load->ids.items, load->ids.count, row_int(row, 0));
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
    size_t position = position_of(load, row);

    (void)error;
    load->views[position] = (ViewDefinition){.dialect = row_text(load->arena, row, 1),
                                             .sql = row_text(load->arena, row, 2),
                                             .column_aliases = split_aliases(load->arena, row->cells[3])};
    return true;
}

static bool take_view_comment(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position = position_of(load, row);

    (void)error;
    load->views[position].comment = row_text(load->arena, row, 1);
    return true;
}

static bool take_column_comment(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position = position_of(load, row);

    (void)error;
    *VECTOR_ADD(load->arena, &load->views[position].column_comments) =
        (ViewColumnComment){row_text(load->arena, row, 1), row_text(load->arena, row, 2)};
    return true;
}

bool db_load_views(DbConnection *db, Arena *arena, ObjectPage *page, int64_t snapshot, ViewDefinition **views,
                   Error *error)
{
    bool has_column_comments = db->database->format->has_view_column_tags;
    DefinitionLoad load = {.arena = arena};

    if (!page_fit_to_limit(db, arena, has_column_comments ? VIEW_SIZES VIEW_COLUMN_SIZES : VIEW_SIZES, snapshot, page,
                           &load.ids, error))
        return false;
    *views = load.views = ARENA_ARRAY(arena, ViewDefinition, load.ids.count);
    if (load.ids.count == 0)
        return true;
    db_queue(db, "SELECT view_id, dialect, sql, coalesce(column_aliases, '')" PAGE_VIEWS,
             PARAMS(PAGE_PARAMS(db, &load.ids), param_int(db, snapshot)), take_view, &load);
    db_queue(db, "SELECT object_id, value" PAGE_COMMENTS " ORDER BY begin_snapshot",
             PARAMS(PAGE_PARAMS(db, &load.ids), param_int(db, snapshot)), take_view_comment, &load);
    if (has_column_comments)
        db_queue(db,
                 "SELECT view_id, column_name, value" PAGE_COLUMN_COMMENTS
                 " AND column_name IS NOT NULL AND value IS NOT NULL",
                 PARAMS(PAGE_PARAMS(db, &load.ids), param_int(db, snapshot)), take_column_comment, &load);
    return db_flush(db, error);
}

static bool take_implementation(void *context, const Row *row, Error *error)
{
    const DefinitionLoad *load = context;
    size_t position = position_of(load, row);

    (void)error;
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
    size_t position = position_of(load, row);

    (void)error;
    VECTOR_EACH (implementation, &load->macros[position]) {
        if (implementation->id == row_int(row, 1))
            *VECTOR_ADD(load->arena, &implementation->parameters) =
                (MacroParameter){.name = row_text(load->arena, row, 2),
                                 .type = row_text(load->arena, row, 3),
                                 .default_value = row_text(load->arena, row, 4),
                                 .default_type = row_text(load->arena, row, 5)};
    }
    return true;
}

bool db_load_macros(DbConnection *db, Arena *arena, ObjectPage *page, MacroDefinition **macros, Error *error)
{
    DefinitionLoad load = {.arena = arena};

    /* The parts of a macro have no history, so any snapshot will do. */
    if (!page_fit_to_limit(db, arena, MACRO_SIZES, 0, page, &load.ids, error))
        return false;
    *macros = load.macros = ARENA_ARRAY(arena, MacroDefinition, load.ids.count);
    if (load.ids.count == 0)
        return true;
    db_queue(db, "SELECT macro_id, impl_id, dialect, sql, type" PAGE_IMPLEMENTATIONS " ORDER BY impl_id",
             PARAMS(PAGE_PARAMS(db, &load.ids)), take_implementation, &load);
    /* "No default" is the text NULL. Only its type tells it from the string 'NULL'. */
    db_queue(db,
             "SELECT macro_id, impl_id, parameter_name, parameter_type,"
             " CASE WHEN default_value <> 'NULL' OR default_value_type = 'varchar' THEN default_value END,"
             " coalesce(default_value_type, '')" PAGE_PARAMETERS " ORDER BY column_id",
             PARAMS(PAGE_PARAMS(db, &load.ids)), take_parameter, &load);
    return db_flush(db, error);
}
