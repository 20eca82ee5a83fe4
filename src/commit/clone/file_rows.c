/* Reading the dates and ids of a data file's rows, and the dates of its deletes. */
#include "file_rows.h"

#include "commit/paths/live_rows.h"
#include "tarn/base/text.h"

TableFile file_rows_locate(const FileRows *rows)
{
    const DataFile *file = rows->file;
    TableFile located =
        table_file_locate(rows->scratch, &rows->contents->table, rows->is_confined, file->path, file->path_is_relative);

    located.is_encrypted = file->encryption_key != NULL;
    return located;
}

static bool is_parquet(const DeleteFile *file)
{
    return file->format == NULL || text_same_name(file->format, "parquet");
}

TableFile file_rows_locate_deletes(const FileRows *rows, const DeleteFile *file)
{
    TableFile located =
        table_file_locate(rows->scratch, &rows->contents->table, rows->is_confined, file->path, file->path_is_relative);

    located.is_encrypted = file->encryption_key != NULL;
    located.is_deletion_vector = !is_parquet(file);
    return located;
}

static void free_set(void *set)
{
    position_set_free(set);
}

PositionSet *file_rows_new_set(const FileRows *rows)
{
    PositionSet *set = ARENA_NEW(rows->scratch, PositionSet);

    set->record_count = rows->file->record_count;
    arena_on_free(rows->scratch, free_set, set);
    return set;
}

bool positions_add_difference(PositionSet *set, const PositionSet *in, const PositionSet *except, Error *error)
{
    if (in != NULL && in->count == 0)
        return true;
    /* Downwards, so that a file with too many rows for a set is refused at once. */
    for (int64_t position = in == NULL ? set->record_count : MIN_OF(set->record_count, POSITION_SET_LIMIT);
         position-- > 0;) {
        if ((in == NULL || position_set_has(in, position)) && (except == NULL || !position_set_has(except, position)) &&
            !position_set_add(set, position, error))
            return false;
    }
    return true;
}

/* ---- Dates ---- */

typedef struct {
    int64_t snapshot;
    int64_t row;
    PositionSet *later; /* rows of the file that is being read */
    PositionSet *deleted;
} Dating;

static bool take_date(void *argument, int64_t snapshot, Error *error)
{
    Dating *dating = argument;
    int64_t row = dating->row++;

    return snapshot <= dating->snapshot || position_set_add(dating->later, row, error);
}

bool file_rows_find_later(const FileRows *rows, int64_t snapshot, PositionSet *set, Error *error)
{
    if (rows->file->life.begin > snapshot)
        return positions_add_difference(set, NULL, NULL, error);
    if (rows->file->partial_max <= snapshot)
        return true;
    TableFile file = file_rows_locate(rows);
    Dating dating = {.snapshot = snapshot, .later = set};
    StoredParquet stored;
    bool is_dated;

    return (table_file_open_parquet(rows->storage, rows->scratch, &file, &stored, error) &&
            parquet_read_int64_column(&stored.source, SNAPSHOT_COLUMN, take_date, &dating, &is_dated, error) &&
            (dating.row == rows->file->record_count ||
             error_set(error, ERROR_INVALID_FILE,
                       "it dates %" PRId64 " rows, and the catalog says that it has %" PRId64, dating.row,
                       rows->file->record_count))) ||
           error_context(error, "cannot tell what %.1000s held at snapshot %" PRId64, file.path, snapshot);
}

/* A flush leaves partial_max out of the delete files that it backdates, but their ids show that they are newer. */
bool delete_file_may_have_later(const DeleteFile *file, const Snapshot *snapshot)
{
    return file->partial_max > snapshot->id ||
           (file->partial_max == NONE && file->id >= snapshot->next_file_id && is_parquet(file));
}

static bool take_earlier_delete(void *argument, int64_t position, Error *error)
{
    Dating *dating = argument;

    return position_set_has(dating->later, dating->row++) || position_set_add(dating->deleted, position, error);
}

static bool read_delete_file(const FileRows *rows, const DeleteFile *deletes, const Snapshot *snapshot,
                             PositionSet *set, Error *error)
{
    TableFile file = file_rows_locate_deletes(rows, deletes);
    Dating dating = {.snapshot = snapshot->id, .later = file_rows_new_set(rows), .deleted = set};
    StoredParquet stored;
    bool is_dated;

    /* A delete file may repeat a position. */
    dating.later->record_count = MAX_OF(deletes->delete_count, rows->file->record_count);
    if (delete_file_may_have_later(deletes, snapshot)) {
        if (file.is_deletion_vector)
            return error_set(error, ERROR_UNSUPPORTED,
                             "%.1000s is a deletion vector that mixes deletes from before and after snapshot %" PRId64,
                             file.path, snapshot->id);
        if (!table_file_open_parquet(rows->storage, rows->scratch, &file, &stored, error) ||
            !parquet_read_int64_column(&stored.source, SNAPSHOT_COLUMN, take_date, &dating, &is_dated, error))
            return false;
        dating.row = 0;
    }
    return table_file_read_positions(rows->storage, rows->scratch, &file, take_earlier_delete, &dating, error);
}

bool file_rows_find_hidden(const FileRows *rows, const Snapshot *snapshot, PositionSet *set, Error *error)
{
    FileDeletes deletes = contents_deletes(rows->contents, rows->file);

    VECTOR_EACH (file, &deletes.files) {
        if (lifetime_holds(file->life, snapshot->id) && !read_delete_file(rows, file, snapshot, set, error))
            return false;
    }
    VECTOR_EACH (delete, &deletes.inlined) {
        if (delete->snapshot <= snapshot->id && !position_set_add(set, delete->position, error))
            return false;
    }
    return file_rows_find_later(rows, snapshot->id, set, error);
}

/* ---- Ids ---- */

bool row_id_reader_open(const FileRows *rows, RowIdReader *reader, Error *error)
{
    const DataFile *file = rows->file;
    TableFile located = file_rows_locate(rows);

    reader->has_column = false;
    reader->bounds = (IdRange){file->row_id_start, file->row_id_start + file->record_count - 1};
    if (file->mapping_id == NONE &&
        (!table_file_open_parquet(rows->storage, rows->scratch, &located, &reader->stored, error) ||
         !row_ids_read_bounds(rows->scratch, &reader->stored, &reader->has_column, &reader->bounds, error)))
        return false;
    return reader->has_column || file->row_id_start != NONE ||
           error_set(error, ERROR_INVALID_FILE, "the rows of %.1000s have no ids", located.path);
}

bool row_id_reader_run(const RowIdReader *reader, Int64Sink *sink, void *argument, Error *error)
{
    bool found;

    if (reader->has_column)
        return parquet_read_int64_column(&reader->stored.source, ROW_ID_COLUMN, sink, argument, &found, error);
    for (int64_t id = reader->bounds.first; id <= reader->bounds.last; id++) {
        if (!sink(argument, id, error))
            return false;
    }
    return true;
}
