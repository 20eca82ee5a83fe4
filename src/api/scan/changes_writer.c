#include "changes_writer.h"

#include "api/codec/codec.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

#define STEPS_PER_TURN 65536

static void write_snapshots(JsonWriter *json, const FeedPage *page)
{
    json_begin_member_array(json, "snapshots");
    VECTOR_EACH (id, &page->snapshots) {
        json_begin_object(json);
        json_write_member_int(json, "id", *id);
        json_write_member_bool(json, "inserts", ids_contain(&page->inserting, *id));
        json_write_member_bool(json, "deletes", ids_contain(&page->deleting, *id));
        json_write_member_bool(json, "alters", ids_contain(&page->altering, *id));
        json_end_object(json);
    }
    json_end_array(json);
}

void changes_writer_begin(ChangesWriter *writer, Arena *arena, const FeedPage *page, Scan *scan, const char *next_token,
                          Buffer *out)
{
    JsonWriter *json = &writer->json;

    *writer = (ChangesWriter){.page = page, .scan = scan, .json.out = out};
    if (scan != NULL)
        file_encoder_begin(&writer->files, arena, scan_info(scan), page->through);
    writer->files.since = page->after;
    json_begin_object(json);
    json_write_member_text(json, "table", page->table.version->text);
    json_write_member_int(json, "table_id", page->table.id);
    json_write_key(json, "snapshot");
    snapshot_write_json(json, &page->last);
    json_write_member_bool(json, "dropped", page->dropped);
    json_write_member_int(json, "after_snapshot", page->after);
    json_write_member_int(json, "through_snapshot", page->through);
    json_write_key(json, "through_snapshot_time");
    time_write_json(json, page->through_time);
    json_write_member_int(json, "deletes_after", page->deletes_after);
    json_write_member_text(json, "next_page_token", next_token);
    write_snapshots(json, page);
    json_begin_member_array(json, "columns");
    for (size_t i = 0; i < page->table.column_count; i++)
        encode_column(json, arena, &page->table.columns[i]);
    json_end_array(json);
    json_begin_member_array(json, "files");
}

static ScanStep write_file(ChangesWriter *writer, Error *error)
{
    PlannedFile planned;
    ScanStep step = scan_next_file(writer->scan, &planned, error);

    if (step != STEP_ITEM || !feed_needs_file(writer->page, &planned))
        return step;
    return file_encoder_write_history(&writer->files, &writer->json, &planned, error) ? STEP_ITEM : STEP_FAILED;
}

static ScanStep write_row(ChangesWriter *writer, Error *error)
{
    const ColumnList *columns = &scan_info(writer->scan)->columns;
    JsonWriter *json = &writer->json;
    InlinedRow row;
    ScanStep step = scan_next_row(writer->scan, &row, error);

    if (step != STEP_ITEM || !feed_needs_row(writer->page, &row))
        return step;
    json_begin_object(json);
    json_write_member_int(json, "row_id", row.row_id);
    encode_lifetime(json, row.life, writer->files.snapshot);
    json_begin_member_array(json, "values");
    for (size_t i = 0; i < columns->count; i++)
        value_write_json(json, columns->items[i], &row.values[i]);
    json_end_array(json);
    json_end_object(json);
    return STEP_ITEM;
}

ScanStep changes_writer_write(ChangesWriter *writer, size_t size, Error *error)
{
    JsonWriter *json = &writer->json;

    for (int steps = 0; steps < STEPS_PER_TURN && json->out->size < size; steps++) {
        ScanStep step = writer->scan == NULL ? STEP_END : (writer->files_done ? write_row : write_file)(writer, error);

        if (step == STEP_FAILED)
            return step;
        if (step != STEP_END)
            continue;
        json_end_array(json);
        if (writer->files_done) {
            json_end_object(json);
            return STEP_END;
        }
        file_encoder_write_mappings(&writer->files, json);
        json_begin_member_array(json, "inlined");
        writer->files_done = true;
    }
    return STEP_PAUSE;
}

void changes_writer_free(ChangesWriter *writer)
{
    file_encoder_free(&writer->files);
}
