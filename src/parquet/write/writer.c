/* A file's row groups and its footer. */
#include "tarn/parquet/writer.h"
#include "tarn/base/thread.h"

#include "chunk.h"
#include "tarn/base/text.h"

#define MAGIC "PAR1"
/* Readers parse this to work around a writer's faults. The number is the writer's own, and not Tarn's release. */
#define CREATED_BY "tarn version 1"
#define ORDER_OF_TYPE 1
#define FULL_FOOTER_SIZE (8 * MEBIBYTE)
/* A smaller row group is not worth a thread. */
#define LARGE_GROUP_BYTES MEBIBYTE

enum {
    GROUP_COLUMNS = 1,
    GROUP_UNCOMPRESSED_SIZE,
    GROUP_NUM_ROWS,
    GROUP_FILE_OFFSET = 5,
    GROUP_COMPRESSED_SIZE,
};

enum {
    FOOTER_VERSION = 1,
    FOOTER_SCHEMA,
    FOOTER_NUM_ROWS,
    FOOTER_ROW_GROUPS,
    FOOTER_CREATED_BY = 6,
    FOOTER_COLUMN_ORDERS,
};

struct ParquetWriter {
    Arena *arena;
    ParquetWriteOptions options;
    SchemaTree tree;
    Buffer file;
    Buffer groups; /* the footer's RowGroup for each that is in `file` */
    size_t group_count;
    int64_t written_rows, held_rows;
    /* While the second thread runs, it has these two, `file`, `groups` and `group_count` to itself. */
    SchemaTree ended_tree;
    int64_t ended_rows;
    pthread_t encoder;
    bool is_encoding;
    size_t likely_size; /* of the file once that thread is done, or more */
};

ParquetWriter *parquet_writer_new(const Column *columns, size_t count, ParquetWriteOptions options)
{
    Arena *arena = arena_new();
    ParquetWriter *writer = ARENA_NEW(arena, ParquetWriter);

    if (options.row_group_rows <= 0)
        options.row_group_rows = PARQUET_GROUP_ROWS;
    if (options.row_group_bytes <= 0)
        options.row_group_bytes = PARQUET_GROUP_BYTES;
    *writer = (ParquetWriter){.arena = arena, .options = options, .tree = tree_new(arena, columns, count)};
    if (options.uses_second_thread)
        writer->ended_tree = tree_new(arena, columns, count);
    buffer_add_text(&writer->file, MAGIC);
    return writer;
}

static void write_row_group(ParquetWriter *writer, SchemaTree *tree, int64_t row_count)
{
    OpenStruct group = {.out = &writer->groups};
    int64_t start = (int64_t)writer->file.size;
    int64_t uncompressed_size = 0;

    emit_list(&group, GROUP_COLUMNS, THRIFT_STRUCT, tree->leaves.count);
    VECTOR_EACH (leaf, &tree->leaves)
        uncompressed_size += chunk_write(*leaf, &writer->options, &writer->file, &writer->groups);
    emit_i64(&group, GROUP_UNCOMPRESSED_SIZE, uncompressed_size);
    emit_i64(&group, GROUP_NUM_ROWS, row_count);
    emit_i64(&group, GROUP_FILE_OFFSET, start);
    emit_i64(&group, GROUP_COMPRESSED_SIZE, (int64_t)writer->file.size - start);
    emit_end(&group);
    writer->group_count++;
    tree_forget_rows(tree);
}

static void *write_ended_group(void *argument)
{
    ParquetWriter *writer = argument;

    write_row_group(writer, &writer->ended_tree, writer->ended_rows);
    return NULL;
}

static void await_encoder(ParquetWriter *writer)
{
    if (writer->is_encoding)
        pthread_join(writer->encoder, NULL);
    writer->is_encoding = false;
}

static void end_row_group(ParquetWriter *writer, bool is_last)
{
    SchemaTree full = writer->tree;

    await_encoder(writer);
    if (!is_last && writer->options.uses_second_thread && full.held_bytes >= LARGE_GROUP_BYTES &&
        writer->groups.size < FULL_FOOTER_SIZE) {
        writer->tree = writer->ended_tree;
        writer->ended_tree = full;
        writer->ended_rows = writer->held_rows;
        writer->likely_size = writer->file.size + full.held_bytes;
        writer->is_encoding = true;
        thread_start(&writer->encoder, write_ended_group, writer);
    } else {
        write_row_group(writer, &writer->tree, writer->held_rows);
    }
    writer->written_rows += writer->held_rows;
    writer->held_rows = 0;
}

static bool group_is_full(const ParquetWriter *writer)
{
    const ParquetWriteOptions *options = &writer->options;
    int64_t held_bytes = (int64_t)writer->tree.held_bytes;

    return held_bytes >= PARQUET_GROUP_BYTES ||
           (writer->held_rows >= options->least_group_rows &&
            (writer->held_rows >= options->row_group_rows || held_bytes >= options->row_group_bytes));
}

void parquet_writer_add_row(ParquetWriter *writer, const Value *values)
{
    tree_add_row(&writer->tree, values);
    writer->held_rows++;
    if (group_is_full(writer))
        end_row_group(writer, false);
}

bool parquet_writer_is_full(ParquetWriter *writer, size_t size)
{
    if (writer->is_encoding && writer->likely_size < size)
        return false;
    await_encoder(writer);
    return writer->group_count > 0 && (writer->file.size >= size || writer->groups.size >= FULL_FOOTER_SIZE);
}

static void write_footer(const ParquetWriter *writer, Buffer *out)
{
    OpenStruct footer = {.out = out};

    emit_i32(&footer, FOOTER_VERSION, writer->options.is_version_2 ? 2 : 1);
    tree_emit_schema(&writer->tree, &footer, FOOTER_SCHEMA);
    emit_i64(&footer, FOOTER_NUM_ROWS, writer->written_rows);
    emit_list(&footer, FOOTER_ROW_GROUPS, THRIFT_STRUCT, writer->group_count);
    buffer_add(out, writer->groups.data, writer->groups.size);
    emit_bytes(&footer, FOOTER_CREATED_BY, bytes_of(CREATED_BY));
    emit_list(&footer, FOOTER_COLUMN_ORDERS, THRIFT_STRUCT, writer->tree.leaves.count);
    for (size_t i = 0; i < writer->tree.leaves.count; i++) {
        OpenStruct order = {.out = out};

        emit_empty_struct(&order, ORDER_OF_TYPE);
        emit_end(&order);
    }
    emit_end(&footer);
}

void parquet_writer_finish(ParquetWriter *writer, Buffer *file)
{
    await_encoder(writer);
    if (writer->held_rows > 0)
        end_row_group(writer, true);
    if (file->data == NULL) {
        *file = writer->file;
        writer->file = (Buffer){0};
    }
    buffer_add(file, writer->file.data, writer->file.size);
    size_t footer_start = file->size;

    write_footer(writer, file);
    emit_little_endian(file, file->size - footer_start, sizeof(uint32_t));
    buffer_add_text(file, MAGIC);
    parquet_writer_free(writer);
}

void parquet_writer_free(ParquetWriter *writer)
{
    if (writer == NULL)
        return;
    await_encoder(writer);
    buffer_free(&writer->file);
    buffer_free(&writer->groups);
    arena_free(writer->arena);
}
