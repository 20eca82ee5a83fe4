/* Filling a plan: choosing the paths of copies, and how each file's hidden rows are stored. */
#include "transfer.h"

#include <string.h>

#include "tarn/base/digest.h"
#include "tarn/base/text.h"
#include "tarn/db/registrations.h"
#include "tarn/parquet/writer.h"

/* Inlined deletes are written under the writers' lock. Past either number, a file gets a delete file instead. */
#define INLINED_DELETES_OF_FILE 100
#define INLINED_DELETES_OF_PLAN 10000

void plan_end_reading(TransferPlan *plan)
{
    if (plan->db != NULL)
        db_release(plan->db);
    plan->db = NULL;
}

bool plan_keep_registrations(TransferPlan *plan, Error *error)
{
    IdList ids = {0};

    VECTOR_EACH (file, &plan->source.files) {
        if (file->mapping_id != NONE && !file->path_is_relative)
            *VECTOR_ADD(plan->arena, &ids) = file->id;
    }
    if (ids.count == 0)
        return true;
    db_rollback(plan->db);
    db_keep_registrations(plan->db, &ids);
    return db_flush(plan->db, error);
}

void plan_make_room(TransferPlan *plan, size_t file_count)
{
    plan->files.items = ARENA_ARRAY(plan->arena, FileChange, file_count);
    plan->files.count = plan->files.capacity = file_count;
}

/* ---- Inlined rows ---- */

bool plan_convert_row(const TransferPlan *plan, const InlinedPart *part, const InlinedRow *row, NewRow *converted,
                      Error *error)
{
    const Table *table = &plan->source.table;
    Value *values = ARENA_ARRAY(plan->arena, Value, table->column_count);
    const char **cells = ARENA_ARRAY(plan->arena, const char *, table->column_count);

    *converted = (NewRow){row->row_id, values, cells};
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const Column *stored = i < part->column_count && part->columns[i].id == column->id
                                   ? &part->columns[i]
                                   : column_find_sibling(part->columns, part->column_count, column->id);
        Buffer text = {0};

        if (!value_evolve(plan->arena, stored, stored == NULL ? NULL : &row->values[stored - part->columns], column,
                          &values[i], error))
            return false;
        if (values[i].is_null)
            continue;
        value_format_cell(&text, column, &values[i]);
        cells[i] = buffer_finish(&text, plan->arena);
    }
    return contents_check_memory(plan->arena, error);
}

bool plan_add_row(TransferPlan *plan, const InlinedPart *part, const InlinedRow *row, Error *error)
{
    return plan_convert_row(plan, part, row, VECTOR_ADD(plan->arena, &plan->added_rows), error);
}

void plan_end_row(TransferPlan *plan, const InlinedPart *part, const InlinedRow *row)
{
    size_t count = plan->ended_rows.count;

    if (count == 0 || plan->ended_rows.items[count - 1].inlined_table != part->name)
        VECTOR_ADD(plan->arena, &plan->ended_rows)->inlined_table = part->name;
    *VECTOR_ADD(plan->arena, &plan->ended_rows.items[plan->ended_rows.count - 1].row_ids) = row->row_id;
}

/* ---- Deletes ---- */

FileRows plan_file_rows(const TransferPlan *plan, Arena *scratch, const TableContents *contents, const DataFile *file)
{
    return (FileRows){.storage = plan->storage,
                      .scratch = scratch,
                      .is_confined = plan->transfer->is_confined,
                      .contents = contents,
                      .file = file};
}

void *plan_keep(TransferPlan *plan, const void *data, size_t size)
{
    pthread_mutex_lock(&plan->mutex);
    void *copy = arena_copy(plan->arena, data, size);

    pthread_mutex_unlock(&plan->mutex);
    return copy;
}

static const char *keep_text(TransferPlan *plan, const char *text)
{
    return plan_keep(plan, text, strlen(text) + 1);
}

static IdList keep_ids(TransferPlan *plan, const IdList *ids)
{
    return ids->count == 0
               ? (IdList){0}
               : (IdList){plan_keep(plan, ids->items, ids->count * sizeof(int64_t)), ids->count, ids->count};
}

/* Tarn cannot write an encrypted delete file. */
static bool may_inline(TransferPlan *plan, int64_t count)
{
    return count == 0 || database_is_encrypted(plan->transfer->database) ||
           (count <= INLINED_DELETES_OF_FILE &&
            atomic_fetch_add(&plan->inlined_delete_count, count) + count <= INLINED_DELETES_OF_PLAN);
}

static IdList list_positions(TransferPlan *plan, Arena *scratch, const PositionSet *set)
{
    IdList positions = {0};

    for (int64_t position = 0; (int64_t)positions.count < set->count; position++) {
        if (position_set_has(set, position))
            *VECTOR_ADD(scratch, &positions) = position;
    }
    return keep_ids(plan, &positions);
}

static void encode_deletes(const char *data_path, const PositionSet *set, Buffer *file)
{
    const Column columns[] = {
        {.id = DELETED_PATH_FIELD, .name = "file_path", .type.id = TYPE_VARCHAR, .nullable = true},
        {.id = DELETED_POSITION_FIELD, .name = "pos", .type.id = TYPE_INT64, .nullable = true},
    };
    ParquetWriter *writer =
        parquet_writer_new(columns, COUNT_OF(columns), (ParquetWriteOptions){.codec = PARQUET_ZSTD});
    Value row[COUNT_OF(columns)] = {{.bytes = bytes_of(data_path)}};

    for (int64_t position = 0, left = set->count; left > 0; position++) {
        if (!position_set_has(set, position))
            continue;
        row[1].integer = position;
        parquet_writer_add_row(writer, row);
        left--;
    }
    parquet_writer_finish(writer, file);
}

static bool write_deletes(TransferPlan *plan, Arena *scratch, const char *data_path, const PositionSet *set,
                          FileChange *change, Error *error)
{
    const char *path =
        arena_printf(scratch, "%sducklake-%s-delete.parquet", plan->transfer->folder, uuid_random(scratch));
    DeleteFile file = {.id = NONE, .format = "parquet", .delete_count = set->count};
    Buffer bytes = {0};

    encode_deletes(data_path, set, &bytes);
    file.size_bytes = (int64_t)bytes.size;
    change->delete_link.to = keep_text(plan, path);
    bool is_written = parquet_footer_size((Bytes){bytes.data, bytes.size}, file.size_bytes, &file.footer_size, error) &&
                      storage_create(plan->storage, path, (Bytes){bytes.data, bytes.size}, error);

    change->delete_file = plan_keep(plan, &file, sizeof file);
    buffer_free(&bytes);
    return is_written;
}

/* A new delete file takes the place of the old one, and the inlined deletes stay beside it. */
bool plan_reduce_file(TransferPlan *plan, const FileRows *rows, const PositionSet *hidden, const PositionSet *removed,
                      FileChange *change, bool *is_reduced, Error *error)
{
    FileDeletes deletes = contents_deletes(rows->contents, rows->file);
    PositionSet *inlined = file_rows_new_set(rows);
    PositionSet *written = file_rows_new_set(rows);

    *is_reduced = true;
    if (removed->count == 0)
        return true;
    if (hidden->count + removed->count == rows->file->record_count) {
        change->ended = rows->file;
        return true;
    }
    if (may_inline(plan, removed->count)) {
        change->reduced = rows->file;
        change->positions = list_positions(plan, rows->scratch, removed);
        return true;
    }
    /* DuckDB's flush would join the inlined deletes with the new delete file, and date that before the old one ends. */
    *is_reduced = deletes.inlined.count == 0 || deletes.files.count == 0;
    if (!*is_reduced)
        return true;
    change->reduced = rows->file;
    VECTOR_EACH (delete, &deletes.inlined) {
        if (!position_set_add(inlined, delete->position, error))
            return false;
    }
    return positions_add_difference(written, hidden, inlined, error) &&
           positions_add_difference(written, removed, NULL, error) &&
           write_deletes(plan, rows->scratch, file_rows_locate(rows).path, written, change, error);
}

/* ---- Copies ---- */

static bool choose_link(TransferPlan *plan, const FileRows *rows, const TableFile *file, bool has_path_values,
                        FileDuplicate *link, Error *error)
{
    SecondPath request = {.from = file->path,
                          .from_folder = folder_normalize(rows->scratch, rows->contents->table.version->path),
                          .folder = plan->transfer->folder,
                          .prefix = plan->transfer->type->prefix};
    FileDuplicate chosen = {.from = file->path, .to = second_path_choose(rows->scratch, &request)};

    if (!table_file_check_confined(rows->storage, rows->scratch, file, error) ||
        (has_path_values && !second_path_check_values(rows->scratch, &chosen, error)))
        return false;
    *link = (FileDuplicate){.from = keep_text(plan, chosen.from), .to = keep_text(plan, chosen.to)};
    return true;
}

static bool copy_data_file(TransferPlan *plan, const FileRows *rows, int64_t hidden_count, FileChange *change,
                           Error *error)
{
    const DataFile *file = rows->file;
    TableFile located = file_rows_locate(rows);

    /* A file may be overwritten once it has left the table. In a bucket, only an imported one is worth a request. */
    if (file->life.end != FOREVER && (located.path[0] == '/' || file->mapping_id != NONE) &&
        !table_file_check_size(rows->storage, rows->scratch, &located, file->size_bytes, error))
        return false;
    change->copied = file;
    change->visible_count = file->record_count - hidden_count;
    return choose_link(plan, rows, &located, file->mapping_id != NONE, &change->link, error);
}

bool plan_copy_part(TransferPlan *plan, const FileRows *rows, const PositionSet *hidden, FileChange *change,
                    Error *error)
{
    if (hidden->count == rows->file->record_count)
        return true;
    if (!copy_data_file(plan, rows, hidden->count, change, error))
        return false;
    if (!may_inline(plan, hidden->count))
        return write_deletes(plan, rows->scratch, change->link.to, hidden, change, error);
    change->positions = list_positions(plan, rows->scratch, hidden);
    return true;
}

/* Whether the catalog alone says which rows a snapshot hides: those of at most one delete file, and these positions. */
static bool are_deletes_known(const FileRows *rows, const Snapshot *at, const DeleteFile **delete_file,
                              IdList *positions)
{
    FileDeletes deletes = contents_deletes(rows->contents, rows->file);

    VECTOR_EACH (file, &deletes.files) {
        if (!lifetime_holds(file->life, at->id))
            continue;
        if (*delete_file != NULL || delete_file_may_have_later(file, at))
            return false;
        *delete_file = file;
    }
    VECTOR_EACH (delete, &deletes.inlined) {
        if (delete->snapshot <= at->id)
            *VECTOR_ADD(rows->scratch, positions) = delete->position;
    }
    ids_sort(positions);
    return rows->file->partial_max <= at->id;
}

bool plan_copy_file(TransferPlan *plan, const FileRows *rows, FileChange *change, Error *error)
{
    const DeleteFile *deletes = NULL;
    IdList positions = {0};

    if (!are_deletes_known(rows, &plan->at, &deletes, &positions) || !may_inline(plan, (int64_t)positions.count)) {
        PositionSet *hidden = file_rows_new_set(rows);

        return file_rows_find_hidden(rows, &plan->at, hidden, error) &&
               plan_copy_part(plan, rows, hidden, change, error);
    }
    int64_t hidden_count = (int64_t)positions.count + (deletes == NULL ? 0 : MAX_OF(deletes->delete_count, 0));

    change->positions = keep_ids(plan, &positions);
    change->delete_file = deletes;
    if (!copy_data_file(plan, rows, hidden_count, change, error))
        return false;
    if (deletes == NULL)
        return true;
    TableFile located = file_rows_locate_deletes(rows, deletes);

    return choose_link(plan, rows, &located, false, &change->delete_link, error);
}
