/* Values as parameters: single ones, arrays, and the columns of bulk statements. */
#include <stdlib.h>
#include <string.h>

#include "connection.h"

/* PostgreSQL's timestamps begin in 4713 BC; DuckDB's much earlier. */
#define EARLIEST_TIME INT64_C(-62135596800000000) /* the year 1 */

const char *param_int(DbConnection *db, int64_t number)
{
    Buffer out = {0};

    buffer_add_int(&out, number);
    return buffer_finish(&out, db->scratch);
}

const char *param_optional(DbConnection *db, int64_t number)
{
    return number == NONE || number == FOREVER ? NULL : param_int(db, number);
}

const char *param_time(DbConnection *db, int64_t time)
{
    Buffer out = {0};

    value_format(&out, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_DUCKDB, &(Value){.integer = MAX_OF(time, EARLIEST_TIME)});
    return buffer_finish(&out, db->scratch);
}

const char *sql_name(DbConnection *db, const char *name)
{
    Buffer out = {0};

    buffer_add_quoted(&out, name, '"');
    return buffer_finish(&out, db->scratch);
}

static Buffer *next_element(Buffer *array)
{
    buffer_add_char(array, array->size == 0 ? '{' : ',');
    return array;
}

static const char *close_array(Buffer *array)
{
    buffer_add_text(array, array->size == 0 ? "{}" : "}");
    return buffer_text(array);
}

static void add_text_element(Buffer *array, const char *text)
{
    if (text == NULL) {
        buffer_add_text(array, "NULL");
        return;
    }
    buffer_add_char(array, '"');
    while (*text != '\0') {
        size_t plain = strcspn(text, "\"\\");

        buffer_add(array, text, plain);
        text += plain;
        if (*text != '\0')
            buffer_add(array, (const char[]){'\\', *text++}, 2);
    }
    buffer_add_char(array, '"');
}

const char *param_ids(DbConnection *db, const IdList *ids)
{
    Buffer array = {0};

    VECTOR_EACH (id, ids)
        buffer_add_int(next_element(&array), *id);
    close_array(&array);
    return buffer_finish(&array, db->scratch);
}

const char *param_texts(DbConnection *db, const TextList *texts)
{
    Buffer array = {0};

    VECTOR_EACH (text, texts)
        add_text_element(next_element(&array), *text);
    close_array(&array);
    return buffer_finish(&array, db->scratch);
}

static BulkStatement *add_bulk(DbConnection *db, BulkStatement **end, const char *key, int column_count)
{
    *end = ARENA_NEW(db->scratch, BulkStatement);
    **end = (BulkStatement){.key = key, .column_count = column_count};
    (*end)->columns = ARENA_ARRAY(db->scratch, Buffer, (size_t)column_count);
    return *end;
}

BulkStatement *bulk_row(DbConnection *db, const char *key, int column_count)
{
    BulkStatement **link = &db->bulks;

    while (*link != NULL && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return *link != NULL ? *link : add_bulk(db, link, arena_copy_text(db->scratch, key), column_count);
}

BulkStatement *bulk_row_of(DbConnection *db, const char *sql, int column_count)
{
    BulkStatement **link = &db->bulks;

    while (*link != NULL && (*link)->key != sql)
        link = &(*link)->next;
    if (*link == NULL)
        add_bulk(db, link, sql, column_count)->sql = sql;
    return *link;
}

void bulk_move_first(DbConnection *db, BulkStatement *bulk)
{
    BulkStatement **link = &db->bulks;

    while (*link != bulk)
        link = &(*link)->next;
    *link = bulk->next;
    bulk->next = db->bulks;
    db->bulks = bulk;
}

static Buffer *next_cell(BulkStatement *bulk)
{
    Buffer *column = &bulk->columns[bulk->next_column++];

    if (bulk->next_column == bulk->column_count)
        bulk->next_column = 0;
    return next_element(column);
}

void bulk_int(BulkStatement *bulk, int64_t number)
{
    buffer_add_int(next_cell(bulk), number);
}

void bulk_optional(BulkStatement *bulk, int64_t number)
{
    if (number == NONE || number == FOREVER)
        bulk_text(bulk, NULL);
    else
        bulk_int(bulk, number);
}

void bulk_text(BulkStatement *bulk, const char *text)
{
    add_text_element(next_cell(bulk), text);
}

void bulk_bool(BulkStatement *bulk, bool value)
{
    buffer_add_char(next_cell(bulk), value ? 't' : 'f');
}

void bulk_truth(BulkStatement *bulk, Truth value)
{
    if (value == TRUTH_UNKNOWN)
        bulk_text(bulk, NULL);
    else
        bulk_bool(bulk, value == TRUTH_TRUE);
}

static void free_bulks(BulkStatement *bulk)
{
    for (; bulk != NULL; bulk = bulk->next) {
        for (int i = 0; i < bulk->column_count; i++)
            buffer_free(&bulk->columns[i]);
    }
}

void bulk_queue_all(DbConnection *db)
{
    BulkStatement *first = db->bulks;

    db->bulks = NULL;
    for (BulkStatement *bulk = first; bulk != NULL; bulk = bulk->next) {
        const char **values = ARENA_ARRAY(db->scratch, const char *, (size_t)bulk->column_count);

        for (int i = 0; i < bulk->column_count; i++)
            values[i] = close_array(&bulk->columns[i]);
        db_execute(db, bulk->sql, (Params){values, bulk->column_count});
    }
    free_bulks(first);
}

void bulk_discard_all(DbConnection *db)
{
    free_bulks(db->bulks);
    db->bulks = NULL;
}
