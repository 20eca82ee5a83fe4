/* Partition transforms and the bounds of long values, held to what DuckDB gives. */
#include "unit/vectors.h"

#define LONGEST_BOUND 256

START_TEST(transforms_give_duckdbs_partition_values)
{
    JSON_EACH (vector, vectors_load("partition_transforms")) {
        Type type = type_from_catalog(vector_text(vector, "type"));
        const char *name;
        json_t *expected;

        json_object_foreach (json_object_get(vector, "results"), name, expected) {
            const char *found =
                vector_partition_value(transform_from_catalog(name), type, vector_value(vector, "value"));

            ck_assert_msg(json_is_null(expected) ? found == NULL : text_equal(found, json_string_value(expected)),
                          "line %zu: %s is %s", vector_index + 2, name, found == NULL ? "NULL" : found);
        }
    }
}
END_TEST

START_TEST(a_partition_that_duckdb_chose_is_never_pruned_for_its_own_value)
{
    JSON_EACH (vector, vectors_load("partition_transforms")) {
        Type type = type_from_catalog(vector_text(vector, "type"));
        Value value = vector_value(vector, "value");
        VECTOR(PartitionPart) parts = {0};
        Bounds bounds = bounds_unknown(type);
        const char *name;
        json_t *stored;

        json_object_foreach (json_object_get(vector, "results"), name, stored)
            *VECTOR_ADD(arena, &parts) = (PartitionPart){transform_from_catalog(name), json_string_value(stored)};
        partition_narrow_bounds(arena, type, parts.items, parts.count, &bounds);
        bool is_covered = value.is_null ? bounds.may_have_null
                          : value_is_nan(type, &value)
                              ? bounds.may_have_nan
                              : bounds.may_have_value &&
                                    (!bounds.has_min || value_compare(type, &bounds.min, &value) <= 0) &&
                                    (!bounds.has_max || value_compare(type, &value, &bounds.max) <= 0);

        ck_assert_msg(is_covered && partition_may_hold(type, parts.items, parts.count, &value), "line %zu",
                      vector_index + 2);
    }
}
END_TEST

/* The bytes of a bound, from its text in the catalog. */
static Bytes bound_bytes(Type type, const char *text)
{
    Value value;
    Error error;

    ck_assert_ptr_nonnull(text);
    if (type.id != TYPE_BLOB)
        return bytes_of(text);
    ck_assert_msg(value_parse(arena, type, TEXT_STATS, bytes_of(text), &value, &error), "%s", error.message);
    return value.bytes;
}

START_TEST(bounds_hold_and_are_at_least_as_tight_as_duckdbs)
{
    JSON_EACH (vector, vectors_load("string_bounds")) {
        Type type = type_from_catalog(vector_text(vector, "type"));
        Value value = vector_value(vector, "value");
        bool exact = true;
        const char *min = bounds_format(arena, type, &value, false, &exact);
        const char *max = bounds_format(arena, type, &value, true, &exact);

        ck_assert_uint_le(bound_bytes(type, min).size, LONGEST_BOUND);
        ck_assert_int_le(bytes_compare(bound_bytes(type, min), value.bytes), 0);
        ck_assert_int_eq(exact, value.bytes.size <= LONGEST_BOUND);
        if (max != NULL) {
            ck_assert_uint_le(bound_bytes(type, max).size, LONGEST_BOUND);
            ck_assert_int_le(bytes_compare(value.bytes, bound_bytes(type, max)), 0);
            ck_assert(text_is_utf8(bytes_of(max)));
        }
        if (vector_text(vector, "max") != NULL) {
            ck_assert_pstr_eq(min, vector_text(vector, "min"));
            ck_assert_int_le(bytes_compare(bound_bytes(type, max), bound_bytes(type, vector_text(vector, "max"))), 0);
        }
    }
}
END_TEST

UNIT_MAIN("value vectors", transforms_give_duckdbs_partition_values,
          a_partition_that_duckdb_chose_is_never_pruned_for_its_own_value,
          bounds_hold_and_are_at_least_as_tight_as_duckdbs)
