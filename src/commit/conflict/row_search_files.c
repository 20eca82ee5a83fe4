/* Bringing a data file into a search's folder, and writing the SELECT that reads its live rows as the table's. */
#include "row_search_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "commit/delete/file_deletes.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"
#include "tarn/parquet/first_rows.h"
#include "tarn/storage/scratch.h"

#define PIECE_SIZE ((int64_t)(8 * MEBIBYTE))

/* One data file on its way into a part. */
typedef struct {
    RowSearch *search;
    Arena *arena;
    const PlannedFile *planned;
    const Storage *storage; /* that the file is read through */
    StoredParquet stored;
    const ParquetFile *footer;
    FileFields fields;
    PositionSet deleted;
    int64_t rows_needed; /* from the start of the file; NONE for all */
} StagedFile;

static TableFile locate(const StagedFile *staged, const char *path, bool is_relative, const char *encryption_key)
{
    const char *folder = staged->search->table->version->path;

    return (TableFile){
        .path = storage_normalize_path(staged->arena, path_resolve(staged->arena, folder, path, is_relative)),
        .confines = staged->search->is_confined ? folder : NULL,
        .is_encrypted = encryption_key != NULL,
    };
}

/* A file is opened several times, and a writer could put a link in its place after the check of its path. */
static const Storage *choose_storage(const StagedFile *staged, const TableFile *file)
{
    const Storage *storage = staged->search->storage;

    if (file->confines == NULL || file->path[0] != '/' ||
        !text_starts_with(file->path, folder_normalize(staged->arena, file->confines)))
        return storage;
    return storage_narrow(storage, staged->arena, file->confines);
}

/* ---- Deletes ---- */

/* A delete file may also hold the deletes of later snapshots. */
typedef struct {
    StagedFile *staged;
    Buffer later; /* a bit for each of its rows, if it says their snapshots */
    size_t dated_count, row;
} DeleteReader;

static bool take_snapshot(void *context, int64_t snapshot, Error *error)
{
    DeleteReader *reader = context;
    size_t row = reader->dated_count++;

    if (row == (size_t)POSITION_SET_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "it has more than the limit of 2^31 deletes");
    if (row % 8 == 0)
        buffer_add_char(&reader->later, 0);
    if (snapshot > reader->staged->search->snapshot)
        ((uint8_t *)reader->later.data)[row / 8] |= (uint8_t)(1U << row % 8);
    return true;
}

static bool take_position(void *context, int64_t position, Error *error)
{
    DeleteReader *reader = context;
    size_t row = reader->row++;
    bool is_later = row < reader->dated_count && ((uint8_t)reader->later.data[row / 8] >> row % 8 & 1) != 0;

    return is_later || position_set_add(&reader->staged->deleted, position, error);
}

static bool read_parquet_deletes(StagedFile *staged, const TableFile *file, Error *error)
{
    DeleteReader reader = {.staged = staged};
    StoredParquet stored;
    bool found;

    if (!table_file_open_parquet(staged->search->storage, staged->arena, file, &stored, error))
        return false;
    bool read = parquet_read_int64_column(&stored.source, SNAPSHOT_COLUMN, take_snapshot, &reader, &found, error) &&
                parquet_read_int64_column(&stored.source, "pos", take_position, &reader, &found, error) &&
                (found || error_set(error, ERROR_INVALID_FILE, "it has no column pos"));

    buffer_free(&reader.later);
    return read || error_context(error, "%.1000s", file->path);
}

static bool read_delete_file(StagedFile *staged, const DeleteFile *file, Error *error)
{
    const RowSearch *search = staged->search;
    TableFile located = locate(staged, file->path, file->path_is_relative, file->encryption_key);

    if (file->format == NULL || text_same_name(file->format, "parquet"))
        return read_parquet_deletes(staged, &located, error);
    return (located.confines == NULL ||
            storage_check_own_file(search->storage, staged->arena, located.confines, located.path, error)) &&
           stored_deletion_vector_read(search->storage, staged->arena, located.path, search->snapshot, position_set_add,
                                       &staged->deleted, error);
}

static bool read_deleted(StagedFile *staged, Error *error)
{
    const PlannedFile *planned = staged->planned;
    int64_t snapshot = staged->search->snapshot;

    for (size_t i = 0; i < planned->delete_file_count; i++) {
        if (lifetime_holds(planned->delete_files[i].life, snapshot) &&
            !read_delete_file(staged, &planned->delete_files[i], error))
            return false;
    }
    for (size_t i = 0; i < planned->delete_count; i++) {
        if (planned->deletes[i].snapshot <= snapshot &&
            !position_set_add(&staged->deleted, planned->deletes[i].position, error))
            return false;
    }
    return true;
}

/* By a bitmap, because a join may change the order of the rows. DuckDB counts the bits of a byte from the top. */
static bool exclude_deleted(const StagedFile *staged, Error *error)
{
    RowSearchPart *part = &staged->search->part;
    const PositionSet *deleted = &staged->deleted;
    const char *name = arena_printf(staged->arena, "deleted%zu", part->file_count);
    size_t size = 0;

    for (int64_t left = deleted->count; left > 0; size++)
        left -= __builtin_popcount(deleted->bits[size]);
    buffer_printf(&part->variables, "SET VARIABLE %s = (SELECT content::BIT FROM read_blob('%s'));\n", name, name);
    buffer_printf(&part->selects,
                  " AND CASE WHEN source.file_row_number >= %zu THEN true"
                  " ELSE get_bit(getvariable('%s'), xor(source.file_row_number, 7)::INTEGER) = 0 END",
                  size * 8, name);
    part->size_bytes += (int64_t)size;
    return duckdb_write_file(&part->folder, name, (Bytes){(const char *)deleted->bits, size}, error);
}

/* ---- The SELECT ---- */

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

static bool read_fields(StagedFile *staged, Error *error)
{
    const ParquetSource *source = &staged->stored.source;
    FileFields *file = &staged->fields;

    if (!parquet_decode_lake_footer(staged->arena, source->footer, source->size, &staged->footer, error))
        return false;
    *file = (FileFields){.path = staged->stored.path, .mapping = staged->planned->mapping};
    file->fields = parquet_columns(staged->arena, staged->footer, &file->field_count);
    return file_fields_check_identified(file, error) ||
           (lacks_top_level_id(file) && identify_by_position(staged->arena, staged->search->table, file, error));
}

static bool write_columns(const StagedFile *staged, Buffer *sql, Error *error)
{
    const Table *table = staged->search->table;
    const FileFields *file = &staged->fields;
    Arena *arena = staged->arena;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        FieldOrigin origin = {0};

        if (!row_search_selects(staged->search, column))
            continue;
        if (!file_fields_find_origin(arena, file, column, &origin, error))
            return false;
        sql_write_origin(sql, arena, column, &origin,
                         origin.field == NULL ? NULL : arena_printf(arena, "source.c%td", origin.field - file->fields),
                         0);
        row_search_write_alias(sql, column);
    }
    row_search_end_columns(sql);
    return true;
}

static bool has_later_rows(const StagedFile *staged)
{
    return staged->planned->file.partial_max > staged->search->snapshot;
}

static bool exclude_later_rows(const StagedFile *staged, Buffer *sql, Error *error)
{
    const FileFields *file = &staged->fields;
    const Column *field = column_find(file->fields, file->field_count, SNAPSHOT_COLUMN);

    if (field == NULL)
        return error_set(error, ERROR_INVALID_FILE, "it holds rows of later snapshots, but no " SNAPSHOT_COLUMN);
    buffer_printf(sql, " AND (source.c%td > %" PRId64 ") IS NOT TRUE", field - file->fields, staged->search->snapshot);
    return true;
}

static bool write_select(const StagedFile *staged, Error *error)
{
    RowSearch *search = staged->search;
    Buffer *sql = row_search_begin_select(search);
    size_t field_count = staged->fields.field_count;

    if (!write_columns(staged, sql, error))
        return false;
    /* Most writers leave NaN out of a file's bounds, from which DuckDB would otherwise answer the filter. */
    buffer_printf(sql, "FROM read_parquet('%zu.parquet', hive_partitioning = false, can_have_nan = true) source",
                  search->part.file_count);
    for (size_t i = 0; i < field_count; i++)
        buffer_printf(sql, "%sc%zu%s", i == 0 ? "(" : ", ", i, i + 1 == field_count ? ")" : "");
    buffer_add_text(sql, " WHERE true");
    if ((staged->deleted.count > 0 && !exclude_deleted(staged, error)) ||
        (has_later_rows(staged) && !exclude_later_rows(staged, sql, error)))
        return false;
    /* The LIMIT keeps the filter out of the scan, where DuckDB would look for Bloom filters that were not copied. */
    if (staged->rows_needed != NONE)
        buffer_printf(sql, " AND source.file_row_number < %" PRId64 " LIMIT %" PRId64, staged->rows_needed,
                      search->wanted);
    buffer_add_char(sql, ')');
    return true;
}

/* For a file whose live rows all match. */
static void count_sure_matches(StagedFile *staged)
{
    RowSearchPart *part = &staged->search->part;
    int64_t row_count = parquet_record_count(staged->footer);
    int64_t position = 0;

    for (; position < row_count && part->sure_matches < staged->search->wanted; position++)
        part->sure_matches += !position_set_has(&staged->deleted, position);
    if (position < row_count)
        staged->rows_needed = position;
}

/* ---- The bytes ---- */

static bool refuse_writing(const RowSearch *search, Error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", search->part.folder.path, strerror(errno));
}

static bool copy_range(const StagedFile *staged, int target, int64_t offset, int64_t end, Error *error)
{
    const ParquetSource *source = &staged->stored.source;
    Arena *arena = arena_new();
    bool copied = true;

    for (; copied && offset < end; offset += PIECE_SIZE, arena_reset(arena)) {
        Bytes piece;

        errno = ENOSPC; /* the cause of a short write */
        copied =
            row_search_check_time(staged->search, error) &&
            source->read(source->context, arena, offset, (size_t)MIN_OF(end - offset, PIECE_SIZE), &piece, error) &&
            (pwrite(target, piece.data, piece.size, offset) == (ssize_t)piece.size ||
             refuse_writing(staged->search, error));
    }
    arena_free(arena);
    return copied;
}

/* The row groups that are not needed stay a hole in the copy. */
static bool copy_file(const StagedFile *staged, const char *to, Error *error)
{
    RowSearch *search = staged->search;
    const ParquetSource *source = &staged->stored.source;
    int64_t footer_start = source->size - PARQUET_TAIL_SIZE - (int64_t)source->footer.size;
    int64_t rows_end = footer_start;

    if (staged->rows_needed != NONE)
        rows_end = parquet_size_of_first_rows(source, staged->rows_needed);
    rows_end = MIN_OF(rows_end, footer_start);
    int64_t size = rows_end + source->size - footer_start;

    search->part.size_bytes += size;
    search->copied_bytes += size;
    if (search->output != NULL && search->copied_bytes > search->output->copy_limit)
        return error_set(error, ERROR_TOO_LARGE,
                         "more than the limit of %" PRId64 " MiB of files would have to be copied",
                         search->output->copy_limit / (int64_t)MEBIBYTE);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (target < 0)
        return refuse_writing(search, error);
    bool copied =
        copy_range(staged, target, 0, rows_end, error) && copy_range(staged, target, footer_start, source->size, error);

    return close(target) == 0 ? copied : copied && refuse_writing(search, error);
}

/* DuckDB may write in its folder, so it gets a link only if the query has none of the user's text. */
static bool bring_file(const StagedFile *staged, Error *error)
{
    RowSearch *search = staged->search;
    RowSearchPart *part = &search->part;
    const char *to = duckdb_file_path(&part->folder, arena_printf(staged->arena, "%zu.parquet", part->file_count++));

    return (search->filter->is_exact &&
            storage_link_scratch(staged->storage, staged->arena, staged->stored.path, to)) ||
           copy_file(staged, to, error);
}

static bool stage(StagedFile *staged, bool must_match, Error *error)
{
    const DataFile *file = &staged->planned->file;
    TableFile located = locate(staged, file->path, file->path_is_relative, file->encryption_key);

    if (!read_deleted(staged, error))
        return false;
    if (staged->deleted.count == file->record_count)
        return true;
    staged->storage = choose_storage(staged, &located);
    if (!table_file_check_confined(staged->search->storage, staged->arena, &located, error) ||
        !table_file_open_parquet(staged->storage, staged->arena, &located, &staged->stored, error))
        return false;
    if (!read_fields(staged, error))
        return error_context(error, "%.1000s", located.path);
    if (must_match && !has_later_rows(staged))
        count_sure_matches(staged);
    return (write_select(staged, error) || error_context(error, "%.1000s", located.path)) && bring_file(staged, error);
}

bool row_search_stage_file(RowSearch *search, const PlannedFile *planned, bool must_match, Error *error)
{
    StagedFile staged = {.search = search,
                         .arena = arena_new(),
                         .planned = planned,
                         .deleted.record_count = planned->file.record_count,
                         .rows_needed = NONE};
    bool is_staged = stage(&staged, must_match, error);

    position_set_free(&staged.deleted);
    arena_free(staged.arena);
    return is_staged;
}
