/* Writing data files and name mappings. */
#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/file_details.h"
#include "tarn/db/write.h"

#define INSERT_STATS(more_columns, more_values)                                                                        \
    "INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id, column_size_bytes, value_count,"       \
    " null_count, min_value, max_value, contains_nan" more_columns ") SELECT unnest($1::bigint[]),"                    \
    " unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::bigint[]), unnest($6::bigint[]),"   \
    " unnest($7::text[]), unnest($8::text[]), unnest($9::boolean[])" more_values
#define INSERT_FLAGGED_STATS                                                                                           \
    INSERT_STATS(", min_is_exact, max_is_exact", ", unnest($10::boolean[]), unnest($11::boolean[])")

static Truth exactness(const char *bound, bool exact)
{
    return bound == NULL ? TRUTH_UNKNOWN : exact ? TRUTH_TRUE : TRUTH_FALSE;
}

static void add_stats(DbConnection *db, int64_t table_id, int64_t file_id, const ColumnStats *stats)
{
    bool flagged = db->database->format->has_exact_flags;
    BulkStatement *bulk =
        flagged ? bulk_row_of(db, INSERT_FLAGGED_STATS, 11) : bulk_row_of(db, INSERT_STATS("", ""), 9);

    bulk_int(bulk, file_id);
    bulk_int(bulk, table_id);
    bulk_int(bulk, stats->column_id);
    bulk_optional(bulk, stats->size_bytes);
    bulk_optional(bulk, stats->value_count);
    bulk_optional(bulk, stats->null_count);
    bulk_text(bulk, stats->min);
    bulk_text(bulk, stats->max);
    bulk_truth(bulk, stats->contains_nan);
    if (flagged) {
        bulk_truth(bulk, exactness(stats->min, stats->exact));
        bulk_truth(bulk, exactness(stats->max, stats->exact));
    }
}

void db_add_data_file(DbConnection *db, int64_t table_id, const DataFile *file)
{
    BulkStatement *bulk = bulk_row_of(
        db,
        "INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, record_count,"
        " file_size_bytes, footer_size, row_id_start, partition_id, mapping_id, partial_max, encryption_key,"
        " file_format) SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::text[]),"
        " unnest($5::boolean[]), unnest($6::bigint[]), unnest($7::bigint[]), unnest($8::bigint[]), "
        "unnest($9::bigint[]),"
        " unnest($10::bigint[]), unnest($11::bigint[]), unnest($12::bigint[]), unnest($13::text[]), 'parquet'",
        13);

    bulk_int(bulk, file->id);
    bulk_int(bulk, table_id);
    bulk_int(bulk, file->life.begin);
    bulk_text(bulk, file->path);
    bulk_bool(bulk, file->path_is_relative);
    bulk_int(bulk, file->record_count);
    bulk_int(bulk, file->size_bytes);
    bulk_optional(bulk, file->footer_size);
    bulk_optional(bulk, file->row_id_start);
    bulk_optional(bulk, file->partition_id);
    bulk_optional(bulk, file->mapping_id);
    bulk_optional(bulk, file->partial_max);
    bulk_text(bulk, file->encryption_key);
}

static void add_partition_values(DbConnection *db, int64_t table_id, int64_t file_id, const TextList *values)
{
    VECTOR_EACH (value, values) {
        BulkStatement *bulk =
            bulk_row_of(db,
                        "INSERT INTO ducklake_file_partition_value (data_file_id, table_id, partition_key_index,"
                        " partition_value) SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]),"
                        " unnest($4::text[])",
                        4);

        bulk_int(bulk, file_id);
        bulk_int(bulk, table_id);
        bulk_int(bulk, value - values->items);
        bulk_text(bulk, *value);
    }
}

void db_add_file_details(DbConnection *db, int64_t table_id, const FileDetails *details)
{
    VECTOR_EACH (stats, &details->stats)
        add_stats(db, table_id, details->file_id, stats);
    add_partition_values(db, table_id, details->file_id, &details->partition_values);
}

void db_add_file(DbConnection *db, int64_t table_id, const DataFile *file, const ColumnStats *stats, size_t stats_count)
{
    db_add_data_file(db, table_id, file);
    for (size_t i = 0; i < stats_count; i++)
        add_stats(db, table_id, file->id, &stats[i]);
    add_partition_values(db, table_id, file->id, &file->partition_values);
}

#define KEPT_COLUMNS                                                                                                   \
    "file_order, file_format, record_count, file_size_bytes, footer_size, row_id_start, partition_id, "                \
    "encryption_key, mapping_id"
#define COPY_DATA_FILES(more_columns)                                                                                  \
    "INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, " KEPT_COLUMNS    \
        more_columns ") SELECT new_id, $4::bigint, $5::bigint, new_path, true, " KEPT_COLUMNS more_columns             \
    " FROM unnest($1::bigint[], $2::bigint[], $3::text[]) file(old_id, new_id, new_path)"                              \
    " JOIN ducklake_data_file ON data_file_id = old_id"

void db_copy_data_files(DbConnection *db, const FileCopies *copies, const TextList *paths, int64_t snapshot)
{
    db_queue_once(
        db, db->database->format->has_row_group_count ? COPY_DATA_FILES(", row_group_count") : COPY_DATA_FILES(""),
        PARAMS(param_ids(db, &copies->old_ids), param_ids(db, &copies->new_ids), param_texts(db, paths),
               param_int(db, copies->to_table_id), param_int(db, snapshot)),
        NULL, NULL);
}

/* The old ids, $2, ascend, so a binary search finds each one's new id in $3. */
#define NEW_ID "($3::bigint[])[width_bucket(old.data_file_id, $2::bigint[])]"
/* An array may be searched from its start for every row, which is quick for this many ids. */
#define FEW_FILES 256
#define OF_FEW_FILES " AND data_file_id = ANY ($2)"
#define OF_MANY_FILES                                                                                                  \
    " AND data_file_id BETWEEN ($2::bigint[])[1] AND $2[cardinality($2)]"                                              \
    " AND $2[width_bucket(data_file_id, $2)] = data_file_id"
/* Each has a %s for one of those two. This one copies rows whole, and so serves every version of the format. */
#define COPY_FOR_FILES(table, of_table)                                                                                \
    "INSERT INTO " table " SELECT copy.* FROM " table " old, jsonb_populate_record(old.*,"                             \
    " jsonb_build_object('table_id', $4::bigint, 'data_file_id', " NEW_ID ")) copy"                                    \
    " WHERE old.ctid = ANY (ARRAY(SELECT ctid FROM " table " WHERE " of_table "%s))"
#define STATS_COLUMNS                                                                                                  \
    "column_id, column_size_bytes, value_count, null_count, min_value, max_value, contains_nan, extra_stats"
/* These rows are too many for a detour through JSON. */
#define COPY_STATS(more_columns)                                                                                       \
    "INSERT INTO ducklake_file_column_stats (table_id, data_file_id, " STATS_COLUMNS more_columns                      \
    ") SELECT $4::bigint, " NEW_ID ", " STATS_COLUMNS more_columns                                                     \
    " FROM ducklake_file_column_stats old WHERE " SHORT_STATS_OF_TABLE "%s"

void db_copy_file_details(DbConnection *db, const FileCopies *copies)
{
    const char *of_files = copies->old_ids.count <= FEW_FILES ? OF_FEW_FILES : OF_MANY_FILES;
    const char *const statements[] = {
        db->database->format->has_exact_flags
            ? arena_printf(db->scratch, COPY_STATS(", min_is_exact, max_is_exact"), of_files)
            : arena_printf(db->scratch, COPY_STATS(""), of_files),
        arena_printf(db->scratch, COPY_FOR_FILES("ducklake_file_column_stats", LONG_STATS_OF_TABLE), of_files),
        arena_printf(db->scratch, COPY_FOR_FILES("ducklake_file_variant_stats", "table_id = $1"), of_files),
        arena_printf(db->scratch, COPY_FOR_FILES("ducklake_file_partition_value", "table_id = $1"), of_files)};
    Params params = PARAMS(param_int(db, copies->from_table_id), param_ids(db, &copies->old_ids),
                           param_ids(db, &copies->new_ids), param_int(db, copies->to_table_id));

    for (size_t i = 0; i < COUNT_OF(statements); i++)
        db_queue_once(db, statements[i], params, NULL, NULL);
}

void db_add_mapping(DbConnection *db, int64_t table_id, const Mapping *mapping)
{
    db_execute(db, "INSERT INTO ducklake_column_mapping (mapping_id, table_id, type) VALUES ($1, $2, 'map_by_name')",
               PARAMS(param_int(db, mapping->id), param_int(db, table_id)));
    VECTOR_EACH (field, &mapping->fields) {
        BulkStatement *bulk =
            bulk_row_of(db,
                        "INSERT INTO ducklake_name_mapping (mapping_id, column_id, parent_column, source_name,"
                        " target_field_id, is_partition) SELECT unnest($1::bigint[]), unnest($2::bigint[]),"
                        " unnest($3::bigint[]), unnest($4::text[]), unnest($5::bigint[]), unnest($6::boolean[])",
                        6);

        bulk_int(bulk, mapping->id);
        bulk_int(bulk, field->id);
        bulk_optional(bulk, field->parent);
        bulk_text(bulk, field->name);
        bulk_int(bulk, field->column_id);
        bulk_bool(bulk, field->is_partition);
    }
}

void db_read_mapping_ids(DbConnection *db, Arena *arena, int64_t table_id, IdList *ids)
{
    db_queue(db, "SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = $1 AND type = 'map_by_name'",
             PARAMS(param_int(db, table_id)), take_ids, ROW_TARGET(db, arena, ids));
}
