/* Gathering undecided files and inlined rows, and having DuckDB search them for a match. */
#include "row_search.h"

#include "commit/delete/file_deletes.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"

#define PART_FILES 64
#define PART_BYTES ((int64_t)(256 * MEBIBYTE))
#define PART_ROW_BYTES (32 * MEBIBYTE)
#define ANSWER_LIMIT 16

bool row_search_check_time(const RowSearch *search, Error *error)
{
    return clock_monotonic_micros() < search->deadline || error_set(error, ERROR_TOO_LARGE, "the time ran out");
}

static bool poll_time(void *search, Error *error)
{
    return row_search_check_time(search, error);
}

static bool open_part(RowSearch *search, Error *error)
{
    const WriterCache *cache = search->cache;

    if (search->arena != NULL)
        return true;
    Arena *arena = arena_new();

    if (duckdb_find(cache->duckdb, arena, "requirements that bounds do not decide", &search->program, error) &&
        duckdb_open_folder(cache->duckdb, cache->storage, arena, &search->folder, error))
        search->arena = arena;
    else
        arena_free(arena);
    return search->arena != NULL;
}

void row_search_free(RowSearch *search)
{
    if (search->arena != NULL)
        duckdb_close_folder(&search->folder);
    arena_free(search->arena);
    buffer_free(&search->selects);
    buffer_free(&search->rows);
    search->arena = NULL;
    search->selects = search->rows = (Buffer){0};
    search->file_count = search->longest_row = 0;
    search->size_bytes = 0;
}

/* A filter that needs a column of another type fails in DuckDB, by that column's name. */
static bool is_selected(const RowSearch *search, const Column *column)
{
    return filter_reads_column(search->filter, column) && sql_can_write_type(column);
}

static Buffer *begin_select(RowSearch *search)
{
    buffer_add_text(&search->selects, search->selects.size == 0 ? "SELECT " : "\nUNION ALL SELECT ");
    return &search->selects;
}

static void write_alias(Buffer *sql, const Column *column)
{
    buffer_add_text(sql, " AS ");
    buffer_add_quoted(sql, column->name, '"');
    buffer_add_text(sql, ", ");
}

/* DuckDB allows a comma after the last column, but needs one column. */
static void end_columns(Buffer *sql)
{
    if (sql->data[sql->size - 2] != ',')
        buffer_add_text(sql, "NULL ");
}

static TableFile locate(const RowSearch *search, const char *path, bool is_relative, const char *encryption_key)
{
    const char *folder = search->table->version->path;

    return (TableFile){
        .path = storage_normalize_path(search->arena, path_resolve(search->arena, folder, path, is_relative)),
        .confines = search->is_confined ? folder : NULL,
        .is_encrypted = encryption_key != NULL,
    };
}

static bool read_deleted(const RowSearch *search, const PlannedFile *planned, PositionSet *deleted, Error *error)
{
    KeptDeletes deletes = {.file_id = planned->file.id, .record_count = planned->file.record_count};
    Arena *scratch = arena_new();

    for (size_t i = 0; i < planned->delete_file_count; i++) {
        const DeleteFile *file = &planned->delete_files[i];
        TableFile located = locate(search, file->path, file->path_is_relative, file->encryption_key);

        located.is_deletion_vector = file->format != NULL && !text_same_name(file->format, "parquet");
        if (lifetime_holds(file->life, search->snapshot))
            *VECTOR_ADD(scratch, &deletes.files) = located;
    }
    for (size_t i = 0; i < planned->delete_count; i++) {
        if (planned->deletes[i].snapshot <= search->snapshot)
            *VECTOR_ADD(scratch, &deletes.inlined) = planned->deletes[i].position;
    }
    bool read = position_set_read(deleted, search->cache->storage, scratch, &deletes, error);

    arena_free(scratch);
    return read;
}

/* As runs of positions, since a deleted day is one. */
static bool exclude_deleted(RowSearch *search, const PositionSet *deleted, Error *error)
{
    const char *name = arena_printf(search->arena, "%zu.csv", search->file_count);
    Buffer csv = {0};

    for (int64_t position = 0, left = deleted->count; left > 0; position++) {
        int64_t first = position;

        while (position_set_has(deleted, position))
            position++;
        if (position > first)
            buffer_printf(&csv, "%" PRId64 ",%" PRId64 "\n", first, position);
        left -= position - first;
    }
    buffer_printf(&search->selects,
                  " ANTI JOIN (SELECT unnest(range(low, high)) AS pos FROM read_csv('%s', " DUCKDB_CSV_OPTIONS
                  ", columns = {low: 'BIGINT', high: 'BIGINT'})) deleted ON deleted.pos = source.file_row_number",
                  name);
    bool written = duckdb_write_file(&search->folder, name, (Bytes){csv.data, csv.size}, error);

    buffer_free(&csv);
    return written;
}

/* DuckDB reads a file without ids by position. That is refused where it would not give the values that were written. */
static bool identify_by_position(Arena *arena, const Table *table, FileFields *file, Error *error)
{
    Column *fields = arena_copy(arena, file->fields, file->field_count * sizeof(Column));

    for (size_t i = 0; i < file->field_count; i++) {
        const Column *column = i < table->column_count ? &table->columns[i] : NULL;
        const Column *namesake = column_find(table->columns, table->column_count, fields[i].name);

        if ((namesake != NULL && namesake != column) || (column != NULL && type_is_nested(column->type)))
            return error_hint(error, "drop it from the table, and add it with import_files");
        fields[i].id = column == NULL ? NONE : column->id;
    }
    file->fields = fields;
    return true;
}

static bool lacks_top_level_id(const FileFields *file)
{
    return file_fields_find_id(file, NONE) != NULL;
}

static bool select_from_file(RowSearch *search, Arena *arena, const PlannedFile *planned, const StoredParquet *stored,
                             Error *error)
{
    FileFields file = {.path = stored->path, .mapping = planned->mapping};
    Buffer *sql = begin_select(search);
    const ParquetFile *footer;

    if (!parquet_decode_lake_footer(arena, stored->source.footer, stored->source.size, &footer, error))
        return false;
    file.fields = parquet_columns(arena, footer, &file.field_count);
    if (!file_fields_check_identified(&file, error) &&
        !(lacks_top_level_id(&file) && identify_by_position(arena, search->table, &file, error)))
        return false;
    for (size_t i = 0; i < search->table->column_count; i++) {
        const Column *column = &search->table->columns[i];
        FieldOrigin origin = {0};

        if (!is_selected(search, column))
            continue;
        if (!file_fields_find_origin(arena, &file, column, &origin, error))
            return false;
        sql_write_origin(sql, arena, column, &origin,
                         origin.field == NULL ? NULL : arena_printf(arena, "source.c%td", origin.field - file.fields),
                         0);
        write_alias(sql, column);
    }
    end_columns(sql);
    /* Most writers leave NaN out of a file's bounds, from which DuckDB would otherwise answer the filter. */
    buffer_printf(sql, "FROM read_parquet('%zu.parquet', hive_partitioning = false, can_have_nan = true) source",
                  search->file_count);
    for (size_t i = 0; i < file.field_count; i++)
        buffer_printf(sql, "%sc%zu%s", i == 0 ? "(" : ", ", i, i + 1 == file.field_count ? ")" : "");
    return true;
}

static bool copy_file(RowSearch *search, const PlannedFile *planned, const PositionSet *deleted, Error *error)
{
    const Storage *storage = search->cache->storage;
    const DataFile *file = &planned->file;
    TableFile located = locate(search, file->path, file->path_is_relative, file->encryption_key);
    const char *name = arena_printf(search->arena, "%zu.parquet", search->file_count);
    Arena *scratch = arena_new();
    StoredParquet stored = {0};
    bool copied =
        table_file_open_parquet(storage, scratch, &located, &stored, error) &&
        (select_from_file(search, scratch, planned, &stored, error) || error_context(error, "%.1000s", located.path)) &&
        (deleted->count == 0 || exclude_deleted(search, deleted, error)) &&
        storage_copy(storage, located.path, search->folder.storage, duckdb_file_path(&search->folder, name), true,
                     error);

    search->file_count++;
    search->size_bytes += stored.source.size;
    arena_free(scratch);
    return copied;
}

bool row_search_add_file(RowSearch *search, const PlannedFile *planned, Error *error)
{
    PositionSet deleted = {.record_count = planned->file.record_count};
    bool added = row_search_check_time(search, error) && open_part(search, error) &&
                 read_deleted(search, planned, &deleted, error) &&
                 (deleted.count == deleted.record_count || copy_file(search, planned, &deleted, error));

    position_set_free(&deleted);
    return added &&
           ((search->file_count < PART_FILES && search->size_bytes < PART_BYTES) || row_search_flush(search, error));
}

bool row_search_add_row(RowSearch *search, const Value *values, Error *error)
{
    size_t start = search->rows.size;

    if (!open_part(search, error))
        return false;
    buffer_add_char(&search->rows, '0');
    for (size_t i = 0; i < search->table->column_count; i++) {
        const Column *column = &search->table->columns[i];

        if (!is_selected(search, column))
            continue;
        buffer_add_char(&search->rows, ',');
        if (!values[i].is_null)
            sql_write_cell(&search->rows, column, &values[i]);
    }
    buffer_add_char(&search->rows, '\n');
    search->longest_row = MAX_OF(search->longest_row, search->rows.size - start);
    return search->rows.size < PART_ROW_BYTES || row_search_flush(search, error);
}

static bool select_from_rows(RowSearch *search, Error *error)
{
    size_t line_size = MAX_OF(search->longest_row + 1, MEBIBYTE);
    Buffer *sql = begin_select(search);
    Buffer types = {0};

    for (size_t i = 0; i < search->table->column_count; i++) {
        const Column *column = &search->table->columns[i];

        if (!is_selected(search, column))
            continue;
        sql_write_cell_reader(sql, column, arena_printf(search->arena, "source.c%zu", i));
        write_alias(sql, column);
        buffer_printf(&types, ", c%zu: 'VARCHAR'", i);
    }
    end_columns(sql);
    buffer_printf(sql,
                  "FROM read_csv('rows.csv', " DUCKDB_CSV_OPTIONS
                  ", max_line_size = %zu, buffer_size = %zu, columns = {zero: 'BIGINT'%s}) source",
                  line_size, 2 * line_size, buffer_finish(&types, search->arena));
    return duckdb_write_file(&search->folder, "rows.csv", (Bytes){search->rows.data, search->rows.size}, error);
}

/*
 * The query may hold the user's text, so it is given as a value, which DuckDB takes only if it is one SELECT. The inner
 * LIMIT keeps the filter out of the scans: there it would meet deleted rows, on which it may fail, and be copied for
 * each file.
 */
static bool write_query(RowSearch *search, Error *error)
{
    Buffer query = {0};

    buffer_printf(&query, "SELECT 1 FROM (FROM (%s) LIMIT %" PRId64 ") AS ", buffer_text(&search->selects),
                  INT64_C(1) << 61);
    buffer_add_quoted(&query, search->table->version->name, '"');
    buffer_add_text(&query, " WHERE ");
    bool written = filter_write_sql(search->arena, search->filter, sql_write_constant, &query, error);

    buffer_add_text(&query, " LIMIT 1");
    written = written && duckdb_write_file(&search->folder, "query.sql", (Bytes){query.data, query.size}, error);
    buffer_free(&query);
    return written;
}

static bool search_part(RowSearch *search, Error *error)
{
    DuckdbScript script = {
        .program = search->program,
        .sql = bytes_of("SET VARIABLE query = (SELECT content FROM read_text('query.sql'));\n"
                        "COPY (SELECT count(*) FROM query(getvariable('query'))) TO 'answer.csv' (HEADER false);\n"),
        .poll = poll_time,
        .context = search,
    };
    Bytes answer;

    if ((search->rows.size > 0 && !select_from_rows(search, error)) || !write_query(search, error) ||
        !duckdb_execute(&search->folder, &script, error) ||
        !duckdb_read_file(&search->folder, "answer.csv", ANSWER_LIMIT, &answer, error))
        return false;
    search->found = bytes_compare(answer, bytes_of("1\n")) == 0;
    return search->found || bytes_compare(answer, bytes_of("0\n")) == 0 ||
           error_set(error, ERROR_INTERNAL, "DuckDB gave no answer");
}

bool row_search_flush(RowSearch *search, Error *error)
{
    bool searched = search->file_count + search->rows.size == 0 || search_part(search, error);

    row_search_free(search);
    return searched;
}
