/* Segments keep what was put in them, and the first pass of pruning agrees with a naive model. */
#include "unit/unit.h"

#include "plan/index/segment.h"
#include "tarn/base/text.h"

#define VALUES_PER_FILE 3
#define LAST_SNAPSHOT 6

static const Type INT64 = {.id = TYPE_INT64};
static const Type VARCHAR = {.id = TYPE_VARCHAR};
static atomic_size_t bytes_used;
static uint64_t random_state = 1;

static int64_t random_below(int64_t limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((random_state >> 33) % (uint64_t)limit);
}

static FileSegment *segment_of(const DataFile *files, size_t count)
{
    FileSegmentBuilder *builder = ARENA_NEW(arena, FileSegmentBuilder);

    for (size_t i = 0; i < count; i++)
        file_builder_add(builder, &files[i]);
    FileSegment *segment = file_builder_finish(builder, &bytes_used);

    buffer_free(&builder->records);
    return segment;
}

START_TEST(a_file_reads_back_as_it_was_added)
{
    const char *values[] = {"a", NULL, ""};
    const DataFile files[] = {
        {.id = 1, .life = {1, FOREVER}, .footer_size = NONE, .row_id_start = NONE, .mapping_id = NONE},
        {.id = 9,
         .life = {2, 5},
         .path = "x/y.parquet",
         .path_is_relative = true,
         .is_parquet = true,
         .record_count = 127,
         .size_bytes = INT64_MAX,
         .footer_size = 128,
         .row_id_start = 3,
         .partition_id = 4,
         .mapping_id = 5,
         .partial_max = 6,
         .encryption_key = "key",
         .partition_values = {.items = values, .count = COUNT_OF(values)}},
    };
    FileSegment *segment = segment_of(files, COUNT_OF(files));

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const DataFile *added = &files[i];
        DataFile read;

        file_segment_read(segment, i, arena, &read);
        ck_assert(read.id == added->id && read.life.begin == added->life.begin && read.life.end == added->life.end);
        ck_assert(read.path_is_relative == added->path_is_relative && read.is_parquet == added->is_parquet);
        ck_assert(read.record_count == added->record_count && read.size_bytes == added->size_bytes);
        ck_assert(read.footer_size == added->footer_size && read.row_id_start == added->row_id_start);
        ck_assert(read.partition_id == added->partition_id && read.mapping_id == added->mapping_id);
        ck_assert_int_eq(read.partial_max, added->partial_max);
        ck_assert_pstr_eq(read.path, added->path);
        ck_assert_pstr_eq(read.encryption_key, added->encryption_key);
        ck_assert_uint_eq(read.partition_values.count, added->partition_values.count);
        for (size_t key = 0; key < added->partition_values.count; key++)
            ck_assert_pstr_eq(read.partition_values.items[key], values[key]);
    }
    refcount_release(segment);
    ck_assert_uint_eq(bytes_used, 0);
}

/* ---- A model: files of a few rows in one column, and a filter evaluated on each row ---- */

typedef struct {
    Type type;
    int64_t scale; /* large scales make different values share a coarse key */
    size_t count;
    DataFile *files;
    Value *rows;
    FileBounds *bounds;
} Model;

/* The strings share a prefix, and some differ only after the eight bytes that a key holds. */
static Value random_value(const Model *model)
{
    int64_t number = random_below(60) - 30;

    if (model->type.id == TYPE_INT64)
        return (Value){.integer = random_below(2) == 0 ? number : number * model->scale};
    return (Value){.bytes =
                       bytes_of(arena_printf(arena, "prefix-%" PRId64 "--------%" PRId64, random_below(9), number))};
}

static Model random_model(Type type, int64_t scale, size_t count)
{
    Model model = {.type = type,
                   .scale = scale,
                   .count = count,
                   .files = ARENA_ARRAY(arena, DataFile, count),
                   .rows = ARENA_ARRAY(arena, Value, count * VALUES_PER_FILE),
                   .bounds = ARENA_ARRAY(arena, FileBounds, count)};
    bool some_have_ended = random_below(2) == 0;

    for (size_t i = 0; i < count; i++) {
        int64_t begin = random_below(LAST_SNAPSHOT);
        int64_t end = some_have_ended && random_below(2) == 0 ? begin + 1 + random_below(3) : FOREVER;

        model.files[i] = (DataFile){.id = (int64_t)i, .life = {begin, end}};
        for (size_t row = i * VALUES_PER_FILE; row < (i + 1) * VALUES_PER_FILE; row++) {
            model.rows[row] = random_below(5) == 0 ? (Value){.is_null = true} : random_value(&model);
            Bounds of_row = bounds_of_value(type, &model.rows[row]);

            bounds_widen(type, &model.bounds[i].bounds, &of_row);
        }
        if (random_below(20) == 0)
            model.bounds[i].bounds = bounds_unknown(type);
    }
    return model;
}

static FilterNode random_range(const Model *model)
{
    Value *ends = ARENA_ARRAY(arena, Value, 2);

    ends[0] = random_value(model);
    ends[1] = random_value(model);
    return (FilterNode){.kind = FILTER_RANGE,
                        .lower = random_below(4) == 0 ? NULL : &ends[0],
                        .upper = random_below(4) == 0 ? NULL : &ends[1],
                        .lower_inclusive = true,
                        .upper_inclusive = true};
}

static FilterNode random_list(const Model *model, FilterKind kind)
{
    Value *values = ARENA_ARRAY(arena, Value, 40);
    size_t count = 0;

    for (int64_t tries = 1 + random_below(40); tries > 0; tries--) {
        Value value = random_value(model);
        size_t at = 0;

        while (at < count && value_compare(model->type, &values[at], &value) < 0)
            at++;
        if (at < count && value_compare(model->type, &values[at], &value) == 0)
            continue;
        for (size_t i = count++; i > at; i--)
            values[i] = values[i - 1];
        values[at] = value;
    }
    return (FilterNode){.kind = kind, .values = values, .value_count = count};
}

static FilterNode random_filter(const Model *model, int depth)
{
    static const FilterKind KINDS[] = {FILTER_ANY,   FILTER_NOTHING, FILTER_IS_NULL, FILTER_NOT_NULL, FILTER_RANGE,
                                       FILTER_RANGE, FILTER_IN,      FILTER_NOT_IN,  FILTER_AND,      FILTER_OR};
    FilterNode node = {.kind = KINDS[random_below((int64_t)COUNT_OF(KINDS) - (depth == 0 ? 2 : 0))]};

    if (node.kind == FILTER_RANGE)
        return random_range(model);
    if (node.kind == FILTER_IN || node.kind == FILTER_NOT_IN)
        return random_list(model, node.kind);
    if (node.kind == FILTER_AND || node.kind == FILTER_OR) {
        node.child_count = 2;
        node.children = ARENA_ARRAY(arena, FilterNode, 2);
        node.children[0] = random_filter(model, depth - 1);
        node.children[1] = random_filter(model, depth - 1);
    }
    return node;
}

static bool row_matches(Type type, const FilterNode *node, const Value *row)
{
    bool is_listed = false;

    ck_assert_ptr_nonnull(node);
    switch (node->kind) {
    case FILTER_ANY:
    case FILTER_NOTHING:
        return node->kind == FILTER_ANY;
    case FILTER_AND:
        return row_matches(type, &node->children[0], row) && row_matches(type, &node->children[1], row);
    case FILTER_OR:
        return row_matches(type, &node->children[0], row) || row_matches(type, &node->children[1], row);
    case FILTER_IS_NULL:
    case FILTER_NOT_NULL:
        return row->is_null == (node->kind == FILTER_IS_NULL);
    case FILTER_RANGE:
        return !row->is_null && (node->lower == NULL || value_compare(type, row, node->lower) >= 0) &&
               (node->upper == NULL || value_compare(type, row, node->upper) <= 0);
    default:
        for (size_t i = 0; !row->is_null && i < node->value_count; i++)
            is_listed |= value_compare(type, row, &node->values[i]) == 0;
        return !row->is_null && is_listed == (node->kind == FILTER_IN);
    }
}

static void check_selection(const Model *model, const FileSegment *files, const BoundsSegment *bounds)
{
    FilterNode filter = random_filter(model, 2);
    int64_t snapshot = random_below(LAST_SNAPSHOT + 3);
    int64_t since = random_below(2) == 0 ? snapshot : random_below(snapshot + 1);
    uint8_t keep[SEGMENT_CAPACITY];
    bool keeps_any = segment_select(files, &bounds, &filter, since, snapshot, keep);
    size_t live_count = 0;

    for (size_t i = 0; i < model->count; i++) {
        bool is_kept = keeps_any && keep[i];
        bool is_live = false;
        bool has_match = false;

        for (int64_t at = since; at <= snapshot; at++)
            is_live |= lifetime_holds(model->files[i].life, at);
        for (size_t row = 0; row < VALUES_PER_FILE; row++)
            has_match |= row_matches(model->type, &filter, &model->rows[i * VALUES_PER_FILE + row]);
        if (is_kept ? !is_live : is_live && has_match)
            ck_abort_msg("file %zu of %zu is %s", i, model->count, is_kept ? "kept, but not live" : "lost");
        live_count += lifetime_holds(model->files[i].life, snapshot);
    }
    ck_assert_uint_eq(file_segment_count_live(files, snapshot), live_count);
}

START_TEST(selection_keeps_every_live_file_with_a_match_and_no_dead_file)
{
    for (int round = 0; round < 60; round++) {
        size_t count = round < 3 ? SEGMENT_CAPACITY : 1 + (size_t)random_below(40);
        Model model = random_model(round % 3 == 0 ? VARCHAR : INT64, round % 3 == 1 ? 1 : INT64_MAX / 31, count);
        FileSegment *files = segment_of(model.files, count);
        BoundsSegment *bounds = bounds_segment_new(&bytes_used, model.type, model.bounds, count);

        for (int i = 0; i < 20; i++)
            check_selection(&model, files, bounds);
        refcount_release(files);
        refcount_release(bounds);
    }
}

START_TEST(a_range_of_integers_keeps_only_the_files_whose_bounds_overlap_it)
{
    Model model = random_model(INT64, INT64_MAX / 31, 200);
    FileSegment *files = segment_of(model.files, model.count);
    BoundsSegment *segment = bounds_segment_new(&bytes_used, INT64, model.bounds, model.count);
    const BoundsSegment *columns[] = {segment};

    for (int round = 0; round < 100; round++) {
        FilterNode range = random_range(&model);
        uint8_t keep[SEGMENT_CAPACITY];
        bool keeps_any = segment_select(files, columns, &range, 0, LAST_SNAPSHOT, keep);

        for (size_t i = 0; i < model.count; i++) {
            const Bounds *bounds = &model.bounds[i].bounds;
            bool overlaps = (range.lower == NULL || bounds->max.integer >= range.lower->integer) &&
                            (range.upper == NULL || bounds->min.integer <= range.upper->integer);

            if (bounds->may_have_value && bounds->has_min && (keeps_any && keep[i]) != overlaps)
                ck_abort_msg("file %zu in round %d", i, round);
        }
    }
    refcount_release(files);
    refcount_release(segment);
}

START_TEST(bounds_read_back_as_they_were_added)
{
    const Type types[] = {INT64, VARCHAR};

    for (size_t t = 0; t < COUNT_OF(types); t++) {
        Model model = random_model(types[t], 1000, 101);
        BoundsSegment *segment = bounds_segment_new(&bytes_used, model.type, model.bounds, model.count);

        for (size_t i = 0; i < model.count; i++) {
            const Bounds *added = &model.bounds[i].bounds;
            FileBounds read;

            bounds_segment_read(segment, i, arena, &read);
            ck_assert(read.bounds.may_have_null == added->may_have_null);
            ck_assert(read.bounds.has_min == (added->may_have_value && added->has_min));
            ck_assert(!read.bounds.has_min || (value_compare(model.type, &read.bounds.min, &added->min) == 0 &&
                                               value_compare(model.type, &read.bounds.max, &added->max) == 0));
        }
        refcount_release(segment);
    }
}

UNIT_MAIN("segments", a_file_reads_back_as_it_was_added, selection_keeps_every_live_file_with_a_match_and_no_dead_file,
          a_range_of_integers_keeps_only_the_files_whose_bounds_overlap_it, bounds_read_back_as_they_were_added)
