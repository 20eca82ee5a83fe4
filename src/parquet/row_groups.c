/* Checks each column chunk and folds its statistics into its leaf, so that memory does not grow with row groups. */
#include "file.h"
#include "format.h"
#include "tarn/base/text.h"

#define BOUND_SIZE_LIMIT 4096

enum {
    GROUP_COLUMNS = 1,
    GROUP_NUM_ROWS = 3,
};

enum {
    CHUNK_FILE_PATH = 1,
    CHUNK_META_DATA = 3,
    CHUNK_CRYPTO_METADATA = 8,
    CHUNK_ENCRYPTED_METADATA,
};

enum {
    META_TYPE = 1,
    META_ENCODINGS,
    META_CODEC = 4,
    META_NUM_VALUES,
    META_COMPRESSED_SIZE = 7,
    META_DATA_PAGE_OFFSET = 9,
    META_DICTIONARY_PAGE_OFFSET = 11,
    META_STATISTICS,
};

enum {
    STATS_LEGACY_MAX = 1,
    STATS_LEGACY_MIN,
    STATS_NULL_COUNT,
    STATS_MAX = 5,
    STATS_MIN,
    STATS_MAX_IS_EXACT,
    STATS_MIN_IS_EXACT,
    STATS_NAN_COUNT,
};

typedef struct {
    Bytes current, legacy; /* `data` is NULL if absent */
    Truth is_exact;
} StoredBound;

typedef struct {
    bool is_elsewhere, is_encrypted;
    bool uses[ENCODING_UNKNOWN + 1];
    int64_t physical, codec, entry_count, size_bytes, data_offset, dictionary_offset, null_count, nan_count;
    StoredBound min, max;
} ChunkMetadata;

static void read_statistics(Thrift *thrift, ChunkMetadata *chunk)
{
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case STATS_LEGACY_MAX:
            chunk->max.legacy = thrift_read_bytes(thrift, field);
            break;
        case STATS_LEGACY_MIN:
            chunk->min.legacy = thrift_read_bytes(thrift, field);
            break;
        case STATS_MAX:
            chunk->max.current = thrift_read_bytes(thrift, field);
            break;
        case STATS_MIN:
            chunk->min.current = thrift_read_bytes(thrift, field);
            break;
        case STATS_MAX_IS_EXACT:
            chunk->max.is_exact = thrift_read_bool(thrift, field) ? TRUTH_TRUE : TRUTH_FALSE;
            break;
        case STATS_MIN_IS_EXACT:
            chunk->min.is_exact = thrift_read_bool(thrift, field) ? TRUTH_TRUE : TRUTH_FALSE;
            break;
        case STATS_NULL_COUNT:
            chunk->null_count = thrift_read_int(thrift, field);
            break;
        case STATS_NAN_COUNT:
            chunk->nan_count = thrift_read_int(thrift, field);
            break;
        default:
            thrift_skip(thrift, field);
        }
    }
}

static void read_encodings(Thrift *thrift, ThriftField field, ChunkMetadata *chunk)
{
    for (size_t left = thrift_enter_int_list(thrift, field); left > 0; left--) {
        int64_t encoding = thrift_read_zigzag(thrift);

        chunk->uses[encoding >= 0 && encoding < ENCODING_UNKNOWN ? encoding : ENCODING_UNKNOWN] = true;
    }
}

static void read_meta_data(Thrift *thrift, ChunkMetadata *chunk)
{
    int64_t *const numbers[META_STATISTICS] = {
        [META_TYPE] = &chunk->physical,
        [META_CODEC] = &chunk->codec,
        [META_NUM_VALUES] = &chunk->entry_count,
        [META_COMPRESSED_SIZE] = &chunk->size_bytes,
        [META_DATA_PAGE_OFFSET] = &chunk->data_offset,
        [META_DICTIONARY_PAGE_OFFSET] = &chunk->dictionary_offset,
    };

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == META_STATISTICS) {
            thrift_enter_struct(thrift, field);
            read_statistics(thrift, chunk);
        } else if (field.id == META_ENCODINGS) {
            read_encodings(thrift, field, chunk);
        } else if (field.id > 0 && field.id < META_STATISTICS && numbers[field.id] != NULL) {
            *numbers[field.id] = thrift_read_int(thrift, field);
        } else {
            thrift_skip(thrift, field);
        }
    }
}

static ChunkMetadata read_chunk(Thrift *thrift)
{
    ChunkMetadata chunk = {
        .physical = NONE, .entry_count = NONE, .size_bytes = NONE, .null_count = NONE, .nan_count = NONE};

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == CHUNK_FILE_PATH) {
            chunk.is_elsewhere = thrift_read_bytes(thrift, field).size > 0;
        } else if (field.id == CHUNK_META_DATA) {
            thrift_enter_struct(thrift, field);
            read_meta_data(thrift, &chunk);
        } else {
            chunk.is_encrypted |= field.id == CHUNK_CRYPTO_METADATA || field.id == CHUNK_ENCRYPTED_METADATA;
            thrift_skip(thrift, field);
        }
    }
    return chunk;
}

static bool lies_in_file(const ChunkMetadata *chunk, int64_t data_end)
{
    /* Writers put zero for a dictionary that does not exist, and for the pages of an empty chunk. */
    int64_t start = chunk->dictionary_offset >= PARQUET_MAGIC_SIZE ? chunk->dictionary_offset : chunk->data_offset;

    if (chunk->entry_count == 0)
        return chunk->size_bytes <= data_end;
    return start >= PARQUET_MAGIC_SIZE && start < data_end && chunk->data_offset < data_end &&
           chunk->size_bytes <= data_end - start;
}

static bool check_chunk(const ChunkMetadata *chunk, const LeafColumn *leaf, int64_t data_end, Error *error)
{
    if (chunk->is_encrypted)
        return error_set(error, ERROR_UNSUPPORTED, "column \"%s\" is encrypted", leaf->name);
    if (chunk->is_elsewhere)
        return error_set(error, ERROR_UNSUPPORTED,
                         "column \"%s\" is stored in another file, as in a _metadata summary; import the data files",
                         leaf->name);
    if (chunk->physical != (int64_t)leaf->physical || chunk->entry_count < 0 || chunk->size_bytes < 0)
        return error_set(error, ERROR_INVALID_FILE, "a row group does not describe column \"%s\" as the schema does",
                         leaf->name);
    if (!lies_in_file(chunk, data_end))
        return error_set(error, ERROR_INVALID_FILE, "column \"%s\" lies outside the file, which has lost some bytes",
                         leaf->name);
    if (chunk->codec == CODEC_LZO || chunk->codec == CODEC_HADOOP_LZ4 || chunk->codec < 0 ||
        chunk->codec > CODEC_LAST_KNOWN)
        return error_set(error, ERROR_UNSUPPORTED, "column \"%s\" is compressed with %s, which DuckDB cannot read",
                         leaf->name,
                         chunk->codec == CODEC_LZO          ? "LZO"
                         : chunk->codec == CODEC_HADOOP_LZ4 ? "Hadoop's LZ4"
                                                            : "an unknown codec");
    return true;
}

/* A bound that the writer calls exact is one of the values. */
static bool is_invalid_text(const StoredBound *bound)
{
    return bound->is_exact == TRUTH_TRUE && bound->current.size > 0 && !text_is_utf8(bound->current);
}

/* Why DuckDB would fail on the chunk's pages, or NULL. It opens only the columns that the table has. */
static const char *find_page_problem(const ChunkMetadata *chunk, const LeafColumn *leaf)
{
    if (chunk->entry_count == 0)
        return NULL;
    if (chunk->uses[ENCODING_UNKNOWN])
        return "has an encoding that DuckDB cannot read; write it with the default encodings";
    if (chunk->uses[ENCODING_BYTE_STREAM_SPLIT] && leaf->physical != PHYSICAL_FLOAT &&
        leaf->physical != PHYSICAL_DOUBLE)
        return "has the encoding BYTE_STREAM_SPLIT, which DuckDB reads only for FLOAT and DOUBLE; write it with "
               "another";
    /* Writers also name this one for levels that a required column does not have. */
    if (chunk->uses[ENCODING_BIT_PACKED] && !chunk->uses[ENCODING_RLE] && !leaf->is_required)
        return "has its levels in the encoding BIT_PACKED, which DuckDB cannot read; write it with a newer library";
    if ((leaf->type.id == TYPE_VARCHAR || leaf->type.id == TYPE_JSON) &&
        (is_invalid_text(&chunk->min) || is_invalid_text(&chunk->max)))
        return "holds text that is not UTF-8, which DuckDB cannot read";
    return NULL;
}

/* Without a stated order a writer compared as signed, which is right for plain numbers alone. */
static Bytes trusted_bytes(const LeafColumn *leaf, const StoredBound *stored)
{
    bool is_signed = leaf->form == BOUND_BOOLEAN || leaf->form == BOUND_SIGNED || leaf->form == BOUND_FLOAT;

    if (stored->current.data != NULL && (leaf->has_own_order || is_signed))
        return stored->current;
    return is_signed ? stored->legacy : (Bytes){0};
}

/* False if the chunk gives a bound that makes no sense. */
static bool decode_bound(const LeafColumn *leaf, const StoredBound *stored, FooterBound *bound)
{
    Bytes bytes = trusted_bytes(leaf, stored);

    *bound = (FooterBound){.is_exact = stored->is_exact == TRUTH_TRUE ||
                                       (stored->is_exact == TRUTH_UNKNOWN && leaf->form != BOUND_BYTES)};
    if (bytes.data == NULL || bytes.size > BOUND_SIZE_LIMIT)
        return true;
    bound->is_set = leaf_decode_bound(leaf, bytes, &bound->value);
    return bound->is_set;
}

/* `outward` is -1 for a minimum and 1 for a maximum. */
static void widen_bound(Type type, FooterBound *bound, const FooterBound *other, int outward)
{
    if (bound->is_lost || !other->is_set)
        *bound = (FooterBound){.is_lost = true};
    else if (!bound->is_set || value_compare(type, &other->value, &bound->value) * outward > 0)
        *bound = *other;
}

static void add_bounds(LeafColumn *leaf, const ChunkMetadata *chunk)
{
    FooterBound min = {0};
    FooterBound max = {0};

    /* A writer that let a NaN or other nonsense into one bound cannot be trusted with the other. */
    if (!decode_bound(leaf, &chunk->min, &min) || !decode_bound(leaf, &chunk->max, &max) ||
        (min.is_set && max.is_set && value_compare(leaf->type, &min.value, &max.value) > 0))
        min.is_set = max.is_set = false;
    widen_bound(leaf->type, &leaf->min, &min, -1);
    widen_bound(leaf->type, &leaf->max, &max, 1);
}

static int64_t count_within(int64_t count, int64_t limit)
{
    return count >= 0 && count <= limit ? count : NONE;
}

static int64_t add_known(int64_t a, int64_t b)
{
    return a == NONE || b == NONE ? NONE : a + b;
}

static bool add_chunk(LeafColumn *leaf, const ChunkMetadata *chunk, Error *error)
{
    int64_t null_count = leaf->miscounts_nulls ? NONE : count_within(chunk->null_count, chunk->entry_count);

    if (__builtin_add_overflow(leaf->entry_count, chunk->entry_count, &leaf->entry_count) ||
        __builtin_add_overflow(leaf->size_bytes, chunk->size_bytes, &leaf->size_bytes))
        return error_set(error, ERROR_INVALID_FILE, "column \"%s\" claims an impossible size", leaf->name);
    if (leaf->problem == NULL)
        leaf->problem = find_page_problem(chunk, leaf);
    if (leaf->type.id == TYPE_NULL)
        null_count = chunk->entry_count;
    else if (leaf->is_required || chunk->entry_count == 0)
        null_count = 0;
    int64_t value_limit = chunk->entry_count - MAX_OF(null_count, 0);
    int64_t nan_count = value_limit == 0 ? 0 : count_within(chunk->nan_count, value_limit);

    leaf->null_count = add_known(leaf->null_count, null_count);
    leaf->nan_count = add_known(leaf->nan_count, nan_count);
    if (value_limit > (type_is_float(leaf->type) ? MAX_OF(nan_count, 0) : 0))
        add_bounds(leaf, chunk);
    return true;
}

static bool read_chunks(Thrift *thrift, size_t count, int64_t data_end, ParquetFile *file, Error *error)
{
    if (count != file->leaf_count)
        return error_set(error, ERROR_INVALID_FILE, "a row group has %zu columns, and the schema %zu", count,
                         file->leaf_count);
    for (size_t i = 0; i < count; i++) {
        ChunkMetadata chunk = read_chunk(thrift);

        if (!check_chunk(&chunk, &file->leaves[i], data_end, error) || !add_chunk(&file->leaves[i], &chunk, error))
            return false;
    }
    return true;
}

static bool check_entry_counts(const ParquetFile *file, int64_t rows, Error *error)
{
    for (size_t i = 0; i < file->leaf_count; i++) {
        const LeafColumn *leaf = &file->leaves[i];

        if (leaf->is_repeated ? leaf->entry_count < rows : leaf->entry_count != rows)
            return error_set(error, ERROR_INVALID_FILE,
                             "row counts disagree: column \"%s\" has %" PRId64 " values in %" PRId64 " rows",
                             leaf->name, leaf->entry_count, rows);
    }
    return true;
}

/* Adds the group's rows to `rows`. */
static bool read_row_group(Thrift *thrift, int64_t data_end, ParquetFile *file, int64_t *rows, Error *error)
{
    int64_t row_count = NONE;
    int column_lists = 0;

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == GROUP_COLUMNS) {
            column_lists++;
            if (!read_chunks(thrift, thrift_enter_struct_list(thrift, field), data_end, file, error))
                return false;
        } else if (field.id == GROUP_NUM_ROWS) {
            row_count = thrift_read_int(thrift, field);
        } else {
            thrift_skip(thrift, field);
        }
    }
    if (column_lists != 1 || row_count < 0 || __builtin_add_overflow(*rows, row_count, rows))
        return error_set(error, ERROR_INVALID_FILE, "a row group lacks its columns or a possible row count");
    return check_entry_counts(file, *rows, error);
}

static void copy_bound(Arena *arena, const LeafColumn *leaf, FooterBound *bound)
{
    if (bound->is_set && leaf->form == BOUND_BYTES)
        bound->value.bytes.data = arena_copy_bytes(arena, bound->value.bytes);
}

/* Returns the problem of a leaf below the field, if one has any. A variant is read whole, so it has that of its parts.
 */
static const char *mark_unreadable_fields(FileField *field)
{
    const char *problem = field->leaf == NULL ? NULL : field->leaf->problem;

    for (size_t i = 0; i < field->child_count; i++) {
        const char *below = mark_unreadable_fields(&field->children[i]);

        problem = problem == NULL ? below : problem;
    }
    if (field->problem == NULL && !type_is_nested(field->type))
        field->problem = problem;
    return problem;
}

bool row_groups_read(Arena *arena, Thrift *thrift, int64_t data_end, ParquetFile *file, Error *error)
{
    int64_t rows = 0;

    for (int64_t i = 0; i < file->row_group_count; i++) {
        if (!read_row_group(thrift, data_end, file, &rows, error))
            return false;
    }
    if (rows != file->record_count)
        return error_set(error, ERROR_INVALID_FILE,
                         "row counts disagree: the footer says %" PRId64 ", and its row groups hold %" PRId64,
                         file->record_count, rows);
    if (rows > PARQUET_ROW_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the file claims %" PRId64 " rows, and the limit is %" PRId64, rows,
                         PARQUET_ROW_LIMIT);
    for (size_t i = 0; i < file->leaf_count; i++) {
        copy_bound(arena, &file->leaves[i], &file->leaves[i].min);
        copy_bound(arena, &file->leaves[i], &file->leaves[i].max);
    }
    mark_unreadable_fields(&file->root);
    return true;
}
