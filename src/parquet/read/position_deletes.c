/* Reads the two columns of an Iceberg position delete file side by side. */
#include "tarn/parquet/position_deletes.h"

#include "byte_arrays.h"
#include "column.h"

/*
 * Pages can unpack to any size, and row groups can share their bytes. So that the work stays in proportion to the file
 * and to the rows that the sink has taken, a read may handle the file's size, a dictionary and a page of each column,
 * and for each row a little more than its longest form.
 */
#define FIRST_ALLOWANCE ((int64_t)(4 * PARQUET_CHUNK_LIMIT))
#define ROW_ALLOWANCE (BYTE_ARRAY_LIMIT + 64)

typedef struct {
    PositionDeleteSink *sink;
    void *context;
    WantedColumn path_column, position_column;
    ByteArrayCursor paths;
    int64_t allowance;
    bool failed_in_row; /* and not in decoding a position */
} PositionDeleteReader;

static bool give_row(PositionDeleteReader *reader, int64_t position, Error *error)
{
    Bytes path;

    if (position < 0)
        return error_set(error, ERROR_INVALID_FILE, "column pos holds the negative position %" PRId64, position);
    if (!byte_arrays_next(&reader->paths, &path, error))
        return error_context(error, "column file_path");
    reader->allowance += ROW_ALLOWANCE;
    return reader->sink(reader->context, path, position, error);
}

static bool take_position(void *context, int64_t position, Error *error)
{
    PositionDeleteReader *reader = context;

    reader->failed_in_row = !give_row(reader, position, error);
    return !reader->failed_in_row;
}

static bool read_row_group(PositionDeleteReader *reader, Arena *arena, const ParquetSource *source, Error *error)
{
    ColumnChunk paths;
    ColumnChunk positions;

    if (!column_next_chunk(arena, source, &reader->path_column, &reader->allowance, &paths, error) ||
        !column_next_chunk(arena, source, &reader->position_column, &reader->allowance, &positions, error))
        return false;
    reader->paths = byte_arrays_open(arena, &paths);
    if (pages_read(arena, &positions, &(ValueOutput){take_position, reader, error}))
        return true;
    return reader->failed_in_row ? false : error_context(error, "column pos");
}

static bool open_column(Bytes footer, int64_t id, const char *name, PhysicalType physical, WantedColumn *column,
                        Error *error)
{
    return column_open(footer, id, name, physical, column, error) &&
           (column->leaf != NONE || error_set(error, ERROR_INVALID_FILE, "the delete file has no column %s", name));
}

bool parquet_read_position_deletes(const ParquetSource *source, PositionDeleteSink *sink, void *context, Error *error)
{
    PositionDeleteReader reader = {
        .sink = sink, .context = context, .allowance = FIRST_ALLOWANCE + MIN_OF(source->size, INT64_MAX / 2)};

    if (!open_column(source->footer, DELETED_PATH_FIELD, "file_path", PHYSICAL_BYTES, &reader.path_column, error) ||
        !open_column(source->footer, DELETED_POSITION_FIELD, "pos", PHYSICAL_INT64, &reader.position_column, error))
        return false;
    Arena *arena = arena_new();
    bool ok = true;

    for (size_t i = 0; ok && i < reader.path_column.row_group_count; i++) {
        ok = read_row_group(&reader, arena, source, error);
        arena_reset(arena);
    }
    arena_free(arena);
    return ok;
}
