#include "builder.h"

static const ParquetFitOptions STRICT = {0};
static const ParquetFitOptions LENIENT = {.allow_missing = true, .ignore_extra_columns = true};
static ParquetFit fit;

static void write_columns(Buffer *out, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%s%s %s", i == 0 ? "" : ", ", columns[i].name, columns[i].type_name);
        if (columns[i].child_count > 0) {
            buffer_add_char(out, '(');
            write_columns(out, columns[i].children, columns[i].child_count);
            buffer_add_char(out, ')');
        }
    }
}

/* NULL on failure. */
static const char *new_table(const ParquetFile *file, const char *path)
{
    PathValues values = parquet_path_values(arena, path);
    Buffer out = {0};
    ParquetInference inference = {0};
    size_t count;

    ck_assert_msg(file != NULL, "%s", error.message);
    if (!parquet_infer_columns(arena, &inference, file, &values, &error))
        return NULL;
    const Column *columns = parquet_inferred_columns(arena, &inference, &count);

    write_columns(&out, columns, count);
    return buffer_finish(&out, arena);
}

/* Each row as `name>column id@parent`, with `!` if it comes from the path. */
static const char *mapping_of(ParquetFit result)
{
    Buffer out = {0};

    VECTOR_EACH (field, &result.fields)
        buffer_printf(&out, "%s%s>%" PRId64 "@%" PRId64 " ", field->is_partition ? "!" : "", field->source_name,
                      field->target_field_id, field->parent);
    return buffer_finish(&out, arena);
}

#define WRAPPER(label, kind)                                                                                           \
    {                                                                                                                  \
        .name = label, .converted = kind, .children = 1                                                                \
    }
#define REPEATED_GROUP(label, count)                                                                                   \
    {                                                                                                                  \
        .name = label, .repetition = REPEATED, .children = count                                                       \
    }

START_TEST(new_table_has_the_types_that_duckdb_reads)
{
    const ParquetFile *file =
        NODES({.name = "a", INT96}, {.name = "b", INT32, .logical = LOGICAL_NULL},
              {.name = "c", INT64, .logical = LOGICAL_UTC_MILLIS}, {.name = "d", INT64, .logical = LOGICAL_LOCAL_NANOS},
              {.name = "e", BYTE_ARRAY, JSON}, {.name = "f", BYTE_ARRAY, .logical = LOGICAL_FROM_THE_FUTURE});

    ck_assert_str_eq(new_table(file, ""), "a timestamp, b int32, c timestamptz, d timestamp_ns, e json, f blob");
    ck_assert_str_eq(new_table(NODES({.name = "a", INT32}), "/A=1/n=7/code=007/day=2024-02-29/z=NULL/f.parquet"),
                     "a int32, n int64, code varchar, day date, z varchar");
}
END_TEST

START_TEST(list_and_map_layouts_are_mapped_as_duckdb_finds_them)
{
    const ParquetFile *standard = NODES(WRAPPER("l", LIST), REPEATED_GROUP("list", 1), {.name = "item", INT32});
    const ParquetFile *hive = NODES(WRAPPER("L", LIST), REPEATED_GROUP("bag", 1), {.name = "array_element", INT32});
    const ParquetFile *avro = NODES(WRAPPER("l", LIST), {.name = "array", INT32, .repetition = REPEATED});
    const ParquetFile *pairs = NODES(REPEATED_GROUP("l", 2), {.name = "b", INT32}, {.name = "a", INT32});
    const ParquetFile *map =
        NODES(WRAPPER("m", MAP), REPEATED_GROUP("map", 2), {.name = "key", INT32}, {.name = "value", FLOAT});

    ck_assert_str_eq(mapping_of(must_fit(standard, "", "l INT[]")), "l>1@-1 list>2@0 ");
    ck_assert_str_eq(mapping_of(must_fit(hive, "", "l INT[]")), "L>1@-1 bag>2@0 ");
    ck_assert_str_eq(mapping_of(must_fit(avro, "", "l INT[]")), "l>1@-1 array>2@0 ");
    ck_assert_str_eq(mapping_of(must_fit(pairs, "", "l STRUCT(a INT, b INT)[]")), "l>1@-1 l>2@0 a>3@1 b>4@1 ");
    ck_assert_str_eq(mapping_of(must_fit(map, "", "m MAP(INT, FLOAT)")), "m>1@-1 key>2@0 value>3@0 ");
    ck_assert_str_eq(new_table(map, ""), "m map(key int32, value float32)");
    ck_assert_str_eq(new_table(hive, ""), "L list(element int32)");
}
END_TEST

START_TEST(columns_that_would_be_misread_fit_nothing_but_can_be_ignored)
{
    const ParquetFile *files[] = {
        NODES({.name = "a", INT32}, WRAPPER("x", LIST), REPEATED_GROUP("array", 1), {.name = "f", INT32}),
        NODES({.name = "a", INT32}, WRAPPER("x", LIST), REPEATED_GROUP("x_tuple", 1), {.name = "f", INT32}),
        NODES({.name = "a", INT32}, WRAPPER("x", MAP), REPEATED_GROUP("map", 2), {.name = "k", INT32},
              {.name = "v", INT32}),
        NODES({.name = "a", INT32}, {.name = "x", BYTE_ARRAY, .logical = LOGICAL_STRING}),
        NODES({.name = "a", INT32}, {.name = "x", INT64, .logical = LOGICAL_UTC_NANOS}),
        NODES({.name = "a", INT32}, {.name = "x", BYTE_ARRAY, DECIMAL, .precision = 39}),
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        ASSERT_REFUSED(new_table(files[i], ""), ERROR_UNSUPPORTED, "column \"x");
        ASSERT_REFUSED(fit_to(files[i], "", table_of("a INT, x INT[]"), LENIENT, &fit), ERROR_SCHEMA_MISMATCH, "\"x");
        ck_assert(fit_to(files[i], "", table_of("a INT"), LENIENT, &fit));
    }
}
END_TEST

START_TEST(only_lossless_widening_fits)
{
    const struct {
        TestNode node;
        const char *fits, *refused[3];
    } cases[] = {
        {{.name = "x", INT32}, "int128", {"int16", "uint64", "float32"}},
        {{.name = "x", INT32, UINT_32}, "uint64", {"int32", "uint16", "varchar"}},
        {{.name = "x", FLOAT}, "float64", {"int32", "varchar", "decimal(38,10)"}},
        {{.name = "x", DOUBLE}, "float64", {"float32", "int64", "decimal(38,10)"}},
        {{.name = "x", INT32, DECIMAL, .precision = 5, .scale = 2},
         "decimal(6,2)",
         {"decimal(9,3)", "decimal(9,1)", "int"}},
        {{.name = "x", INT64, TIMESTAMP_MICROS}, "timestamp", {"timestamp_ms", "timestamptz", "timestamp_ns"}},
        {{.name = "x", BYTE_ARRAY, UTF8}, "varchar", {"blob", "json", "varchar[]"}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ParquetFile *file = NODES(cases[i].node);

        must_fit(file, "", arena_printf(arena, "x %s", cases[i].fits));
        for (size_t j = 0; j < COUNT_OF(cases[i].refused); j++)
            ASSERT_REFUSED(fit_to(file, "", table_of(arena_printf(arena, "x %s", cases[i].refused[j])), LENIENT, &fit),
                           ERROR_SCHEMA_MISMATCH, "in the file and");
    }
}
END_TEST

START_TEST(error_names_every_misfit)
{
    const ParquetFile *file =
        NODES({.name = "a", INT64}, {.name = "s", .children = 2}, {.name = "b", INT32}, {.name = "extra", INT32});
    TestFile wide = {0};
    Buffer columns = {0};

    ck_assert(!fit_to(file, "", table_of("a DOUBLE, s STRUCT(b INT), c INT"), STRICT, &fit));
    ck_assert_str_eq(error.message, "3 columns do not fit the table: \"a\" is int64 in the file and float64 in the "
                                    "table; \"s.extra\" is not in the table; \"c\" is missing from the file");
    ck_assert(strstr(error.hint, "allow_missing") != NULL && strstr(error.hint, "ignore_extra_columns") != NULL);
    for (int i = 0; i < 79; i++) {
        wide.nodes[i] = (TestNode){.name = arena_printf(arena, "column_%d", i), .type = INT64};
        buffer_printf(&columns, "%scolumn_%d INT", i == 0 ? "" : ",", i);
    }
    ck_assert(!fit_to(decode_bytes(build_footer(&wide)), "", table_of(buffer_finish(&columns, arena)), STRICT, &fit));
    for (int i = 0; i < 79; i++)
        ck_assert_ptr_nonnull(strstr(error.message, arena_printf(arena, "\"column_%d\"", i)));
}
END_TEST

START_TEST(missing_and_ignored_columns_get_no_rows)
{
    const ParquetFile *file = NODES({.name = "extra", INT32}, {.name = "a", INT32});

    ck_assert(fit_to(file, "", table_of("gone INT, a INT"), LENIENT, &fit));
    ck_assert_str_eq(mapping_of(fit), "a>2@-1 ");
    ck_assert(fit.stats.count == 1 && fit.stats.items[0].column_id == 2);
    ASSERT_REFUSED(fit_to(file, "", table_of("gone INT"), LENIENT, &fit), ERROR_SCHEMA_MISMATCH, "in common");
}
END_TEST

START_TEST(untyped_column_is_not_mapped_to_a_map)
{
    const ParquetFile *file = NODES({.name = "a", INT32}, {.name = "n", INT32, .logical = LOGICAL_NULL});

    ck_assert_str_eq(mapping_of(must_fit(file, "", "a INT, n INT[]")), "a>1@-1 n>2@-1 ");
    ck_assert_str_eq(mapping_of(must_fit(file, "", "a INT, n MAP(INT, INT)")), "a>1@-1 ");
}
END_TEST

START_TEST(geoparquet_columns_are_geometries)
{
    TestFile file = {.nodes = {{.name = "g", BYTE_ARRAY}, {.name = "b", BYTE_ARRAY}}};

    file.geo = "{\"version\": \"1.0.0\", \"columns\": {\"g\": {\"encoding\": \"WKB\"}}}";
    ck_assert_str_eq(new_table(decode_bytes(build_footer(&file)), ""), "g geometry, b blob");
    file.geo = "Europe";
    ck_assert_str_eq(new_table(decode_bytes(build_footer(&file)), ""), "g blob, b blob");
}
END_TEST

START_TEST(not_null_needs_proof)
{
    Column table = table_of("x INT, y INT");

    table.children[0].nullable = false;
    ck_assert(fit_to(NODES({.name = "x", INT32, .repetition = REQUIRED}), "", table, LENIENT, &fit));
    ck_assert(fit_to(NODES({.name = "x", INT32, .stats = {{.nulls = COUNT(0)}}}), "", table, LENIENT, &fit));
    ASSERT_REFUSED(fit_to(NODES({.name = "x", INT32}), "", table, LENIENT, &fit), ERROR_SCHEMA_MISMATCH, "not prove");
    ASSERT_REFUSED(fit_to(NODES({.name = "x", INT32, .stats = {{.nulls = COUNT(1)}}}), "", table, LENIENT, &fit),
                   ERROR_SCHEMA_MISMATCH, "has NULLs");
    ASSERT_REFUSED(fit_to(NODES({.name = "y", INT32}), "", table, LENIENT, &fit), ERROR_SCHEMA_MISMATCH, "NOT NULL");
    ASSERT_REFUSED(fit_to(NODES({.name = "y", INT32}), "/x=NULL/f", table, LENIENT, &fit), ERROR_SCHEMA_MISMATCH,
                   "path gives NULL");
}
END_TEST

START_TEST(folders_are_parsed_as_duckdb_does)
{
    PathValues values = parquet_path_values(
        arena, "/a=x%2Fy+100%/b=/c=__HIVE_DEFAULT_PARTITION__/a=2/=e/f=g=h/i=j?k/l%20m=null/file=1.parquet");
    Buffer out = {0};

    VECTOR_EACH (value, &values)
        buffer_printf(&out, "%s:%s ", value->name, value->value == NULL ? "NULL" : value->value);
    ck_assert_str_eq(buffer_finish(&out, arena), "a:x/y+100% b: c:NULL l%20m:NULL ");
}
END_TEST

START_TEST(path_supplies_columns_that_the_file_lacks)
{
    const ParquetFile *file = NODES({.name = "a", INT32});

    fit = must_fit(file, "/other=1/a=text/Month=03/e=/f.parquet", "a INT, month INT, e INT");
    ck_assert_str_eq(mapping_of(fit), "a>1@-1 !Month>2@-1 !e>3@-1 ");
    ck_assert_str_eq(range_of(fit.stats.items[1]), "3..3");
    ck_assert(fit.stats.items[1].exact && fit.stats.items[1].value_count == 10 && fit.stats.items[1].null_count == 0);
    ck_assert_int_eq(fit.stats.items[2].null_count, 10);
    ASSERT_REFUSED(fit_to(file, "/p=March/f", table_of("a INT, p INT"), STRICT, &fit), ERROR_SCHEMA_MISMATCH, "March");
    ASSERT_REFUSED(fit_to(file, "/p=a%00/f", table_of("a INT, p TEXT"), STRICT, &fit), ERROR_SCHEMA_MISMATCH, "UTF-8");
    ASSERT_REFUSED(fit_to(file, "/p=2024-01-01/f", table_of("a INT, p TIMESTAMPTZ"), STRICT, &fit),
                   ERROR_SCHEMA_MISMATCH, "00:00:00+00'");
    ASSERT_REFUSED(fit_to(file, "/p=20240102/f", table_of("a INT, p DATE"), STRICT, &fit), ERROR_SCHEMA_MISMATCH,
                   "spell it '2024-01-02'");
    fit = must_fit(file, "/p=2024-01-02T03%3A04%3A05-01:00/f", "a INT, p TIMESTAMPTZ");
    ck_assert_str_eq(fit.stats.items[1].min, "2024-01-02 04:04:05+00");
}
END_TEST

UNIT_MAIN("parquet_fit", new_table_has_the_types_that_duckdb_reads,
          list_and_map_layouts_are_mapped_as_duckdb_finds_them,
          columns_that_would_be_misread_fit_nothing_but_can_be_ignored, only_lossless_widening_fits,
          error_names_every_misfit, missing_and_ignored_columns_get_no_rows, untyped_column_is_not_mapped_to_a_map,
          geoparquet_columns_are_geometries, not_null_needs_proof, folders_are_parsed_as_duckdb_does,
          path_supplies_columns_that_the_file_lacks)
