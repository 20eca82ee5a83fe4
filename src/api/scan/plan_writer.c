#include "plan_writer.h"

#include "api/codec/codec.h"
#include "api/codec/planned_files.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

#define SCANS_PER_PAUSE 8

typedef enum {
    PHASE_START,
    PHASE_SCAN,
    PHASE_FILES,
    PHASE_ROW_IDS,
    PHASE_ROWS,
    PHASE_END,
} Phase;

struct PlanWriter {
    Plan *plan;
    const Snapshot *snapshot;
    const ScanManner *manners;
    size_t count, index;
    Phase phase;
    JsonWriter json;
    Arena *arena;
    LakeCounters *metrics;
    FileEncoder files;
    int64_t file_count, record_count, byte_count, row_count;
};

PlanWriter *plan_writer_new(Arena *arena, Plan *plan, const Snapshot *snapshot, const ScanManner *manners, size_t count,
                            LakeCounters *metrics)
{
    PlanWriter *writer = ARENA_NEW(arena, PlanWriter);

    *writer = (PlanWriter){
        .plan = plan, .snapshot = snapshot, .manners = manners, .count = count, .arena = arena, .metrics = metrics};
    return writer;
}

void plan_writer_free(PlanWriter *writer)
{
    file_encoder_free(&writer->files);
}

/* A file without field ids or a mapping is read by position, which a choice of columns would otherwise hide. */
static void write_column_positions(JsonWriter *json, const ScanInfo *info)
{
    bool in_place = true;

    for (size_t i = 0; i < info->columns.count; i++)
        in_place &= info->columns.items[i] == &info->table.columns[i];
    if (in_place)
        return;
    json_begin_member_array(json, "column_positions");
    VECTOR_EACH (column, &info->columns)
        json_write_int(json, *column - info->table.columns);
    json_end_array(json);
}

static void begin_scan(PlanWriter *writer, const ScanInfo *info)
{
    JsonWriter *json = &writer->json;

    writer->file_count = writer->record_count = writer->byte_count = writer->row_count = 0;
    file_encoder_begin(&writer->files, writer->arena, info, writer->snapshot->id);
    writer->files.signer = writer->manners[writer->index].signer;
    json_begin_object(json);
    json_write_member_text(json, "table", info->table.version->text);
    json_write_member_int(json, "table_id", info->table.id);
    json_begin_member_array(json, "columns");
    VECTOR_EACH (column, &info->columns)
        encode_column(json, writer->arena, *column);
    json_end_array(json);
    write_column_positions(json, info);
    json_begin_member_array(json, "files");
}

static ScanStep write_file(PlanWriter *writer, Scan *scan, Error *error)
{
    PlannedFile planned;
    ScanStep step = scan_next_file(scan, &planned, error);

    if (step != STEP_ITEM)
        return step;
    writer->file_count++;
    writer->record_count += MAX_OF(planned.file.record_count, 0);
    writer->byte_count += MAX_OF(planned.file.size_bytes, 0);
    if (writer->manners[writer->index].summary_only)
        return STEP_ITEM;
    return file_encoder_write(&writer->files, &writer->json, &planned, error) ? STEP_ITEM : STEP_FAILED;
}

/* The rows are walked twice, for their ids and for their values, so that neither list has to be held. */
static ScanStep write_row(PlanWriter *writer, Scan *scan, Error *error)
{
    const ColumnList *columns = &scan_info(scan)->columns;
    bool wanted = !writer->manners[writer->index].summary_only;
    InlinedRow row;
    ScanStep step = writer->phase == PHASE_ROWS && (!wanted || writer->row_count == 0)
                        ? STEP_END
                        : scan_next_row(scan, &row, error);

    if (step != STEP_ITEM)
        return step;
    if (writer->phase == PHASE_ROW_IDS) {
        writer->row_count++;
        if (wanted)
            json_write_int(&writer->json, row.row_id);
        return STEP_ITEM;
    }
    json_begin_array(&writer->json);
    for (size_t i = 0; i < columns->count; i++)
        value_write_json(&writer->json, columns->items[i], &row.values[i]);
    json_end_array(&writer->json);
    return STEP_ITEM;
}

static void end_scan(PlanWriter *writer, const ScanInfo *info)
{
    JsonWriter *json = &writer->json;

    writer->metrics->files_planned += writer->file_count;
    writer->metrics->files_pruned += info->files_total - writer->file_count;
    json_end_object(json);
    file_encoder_write_mappings(&writer->files, json);
    json_begin_member_object(json, "summary");
    json_write_member_int(json, "files_total", info->files_total);
    json_write_member_int(json, "files_planned", writer->file_count);
    json_write_member_int(json, "records_planned", writer->record_count);
    json_write_member_int(json, "bytes_planned", writer->byte_count);
    json_write_member_int(json, "inlined_rows", writer->row_count);
    json_end_object(json);
    json_begin_member_array(json, "warnings");
    VECTOR_EACH (warning, &info->warnings)
        json_write_text(json, *warning);
    if (writer->files.has_more_delete_files)
        json_write_text(json, "the catalog gives a file several delete files: apply those in more_delete_files too");
    json_end_array(json);
    json_end_object(json);
}

/* Closes the list that the phase has filled, and opens the next. */
static void end_list(PlanWriter *writer, Scan *scan)
{
    JsonWriter *json = &writer->json;

    json_end_array(json);
    if (writer->phase == PHASE_FILES) {
        json_begin_member_object(json, "inlined");
        json_begin_member_array(json, "row_ids");
        writer->phase = PHASE_ROW_IDS;
    } else if (writer->phase == PHASE_ROW_IDS) {
        scan_rewind_rows(scan);
        json_begin_member_array(json, "rows");
        writer->phase = PHASE_ROWS;
    } else {
        end_scan(writer, scan_info(scan));
        writer->phase = ++writer->index < writer->count ? PHASE_SCAN : PHASE_END;
    }
}

static ScanStep write_step(PlanWriter *writer, Error *error)
{
    JsonWriter *json = &writer->json;

    if (writer->phase == PHASE_END) {
        json_end_array(json);
        json_end_object(json);
        return STEP_END;
    }
    if (writer->phase == PHASE_START) {
        json_begin_object(json);
        json_write_key(json, "snapshot");
        snapshot_write_json(json, writer->snapshot);
        json_begin_member_array(json, "scans");
        writer->phase = PHASE_SCAN;
    }
    Scan *scan = plan_scan(writer->plan, writer->index);

    if (writer->phase == PHASE_SCAN) {
        begin_scan(writer, scan_info(scan));
        writer->phase = PHASE_FILES;
    }
    ScanStep step = (writer->phase == PHASE_FILES ? write_file : write_row)(writer, scan, error);

    if (step != STEP_END)
        return step;
    end_list(writer, scan);
    return writer->phase == PHASE_SCAN && writer->index % SCANS_PER_PAUSE == 0 ? STEP_PAUSE : STEP_ITEM;
}

ScanStep plan_writer_write(PlanWriter *writer, Buffer *out, size_t size, int pauses, Error *error)
{
    writer->json.out = out;
    while (out->size < size && pauses > 0) {
        ScanStep step = write_step(writer, error);

        if (step == STEP_END || step == STEP_FAILED)
            return step;
        pauses -= step == STEP_PAUSE;
    }
    return STEP_PAUSE;
}
