/* A part's record. */
#include "mirror/part.h"

#include "unit/unit.h"

static Bytes sample_record(void)
{
    Part part = {.fit = {.reader_needs = 5, .copied_bytes = 900, .trap = "column d"}};

    *VECTOR_ADD(arena, &part.manifests) =
        (ManifestFile){"s3://b/m.avro", 70, 2, true, 3, 40, 500, 6, INT64_MAX, {"\0\1", 2}};
    *VECTOR_ADD(arena, &part.files) = (GeneratedFile){8, "deletes.pq", 300, 12};
    return part_encode(arena, &part);
}

START_TEST(a_record_gives_back_its_part)
{
    Part part;

    ck_assert(part_decode(arena, "key", sample_record(), &part));
    ck_assert_uint_eq(part.fit.reader_needs, 5);
    ck_assert_ptr_null(part.fit.copy_reason);
    ck_assert_str_eq(part.fit.trap, "column d");
    ck_assert_str_eq(part.manifests.items[0].uri, "s3://b/m.avro");
    ck_assert_int_eq(part.manifests.items[0].max_sequence_number, INT64_MAX);
    ck_assert_mem_eq(part.manifests.items[0].partition_summaries.data, "\0\1", 2);
    ck_assert_int_eq(generated_files_find(&part.files, 8)->record_count, 12);
    ck_assert_ptr_null(generated_files_find(&part.files, 7));
}

START_TEST(a_record_that_is_cut_short_is_refused)
{
    Bytes record = sample_record();
    Part part;

    for (size_t size = 0; size < record.size; size++)
        ck_assert(!part_decode(arena, "key", (Bytes){record.data, size}, &part));
}

UNIT_MAIN("part", a_record_gives_back_its_part, a_record_that_is_cut_short_is_refused)
