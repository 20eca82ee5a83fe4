#include "unit/unit.h"

#include <string.h>

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

static Error error;

START_TEST(the_writer_places_commas_and_leaves_out_what_is_absent)
{
    Buffer out = {0};
    JsonWriter writer = {.out = &out};

    json_begin_object(&writer);
    json_write_optional_int(&writer, "none", NONE);
    json_begin_member_array(&writer, "a");
    json_begin_object(&writer);
    json_end_object(&writer);
    json_write_int(&writer, -5);
    json_write_text(&writer, NULL);
    json_end_array(&writer);
    json_write_optional_text(&writer, "none", NULL);
    json_write_member_bool(&writer, "b", true);
    json_write_member_text(&writer, "c", "\xFF\xC3\xA9\xC3");
    json_end_object(&writer);
    ck_assert_str_eq(buffer_finish(&out, arena), "{\"a\":[{},-5,null],\"b\":true,\"c\":\"\\ufffd\xC3\xA9\\ufffd\"}");
}

START_TEST(jansson_reads_back_every_ascii_character)
{
    char all[128];
    Buffer out = {0};
    json_t *read;

    for (size_t i = 0; i < sizeof all; i++)
        all[i] = (char)i;
    json_write_bytes(&(JsonWriter){.out = &out}, (Bytes){all, sizeof all});
    ck_assert(json_parse(arena, bytes_of(buffer_finish(&out, arena)), MEBIBYTE, &read, &error));
    ck_assert_uint_eq(json_string_length(read), sizeof all);
    ck_assert_mem_eq(json_string_value(read), all, sizeof all);
}

static bool read_request(const char *text, const char **table, int64_t *snapshot)
{
    const JsonMember members[] = {{"table", MEMBER_TEXT, table, true}, {"snapshot", MEMBER_COUNT, snapshot, false}};
    json_t *document;

    return json_parse(arena, bytes_of(text), MEBIBYTE, &document, &error) &&
           json_read_members(document, members, COUNT_OF(members), &error);
}

static void assert_refused(const char *text, const char *part, const char *pointer)
{
    const char *table;
    int64_t snapshot;

    ck_assert(!read_request(text, &table, &snapshot));
    ck_assert_msg(strstr(error.message, part) != NULL || strstr(error.hint, part) != NULL, "%s", error.message);
    ck_assert_str_eq(error.pointer, pointer);
}

START_TEST(a_null_member_is_an_absent_one)
{
    const char *table = NULL;
    int64_t snapshot = NONE;

    ck_assert(read_request("{\"table\": \"t\", \"snapshot\": null}", &table, &snapshot));
    ck_assert_pstr_eq(table, "t");
    ck_assert_int_eq(snapshot, NONE);
}

START_TEST(a_wrong_member_is_named)
{
    assert_refused("{\"tabel\": \"t\"}", "did you mean \"table\"", "/tabel");
    assert_refused("{}", "missing", "/table");
    assert_refused("{\"table\": null}", "not null", "/table");
    assert_refused("{\"table\": \"a\\u0000\"}", "NUL", "/table");
    assert_refused("{\"snapshot\": \"5\"}", "not a string", "/snapshot");
    assert_refused("{\"snapshot\": 1.0}", "not a decimal", "/snapshot");
    assert_refused("{\"snapshot\": -1}", "negative", "/snapshot");
    assert_refused("[]", "expected an object", "");
}

START_TEST(a_malformed_document_is_explained)
{
    assert_refused("", "no body", "");
    assert_refused("{\n\"table\" 1}", "line 2", "");
    assert_refused("{\"table\": \"a\", \"table\": \"b\"}", "duplicate", "");
    assert_refused("{\"snapshot\": 9223372036854775808}", "send it as a string", "");
    assert_refused("{\"table\": \"\xE9\"}", "UTF-8", "");
    assert_refused(memset(arena_alloc(arena, 3001), '[', 3000), "depth", "");
}

START_TEST(parsing_stops_near_its_memory_limit)
{
    Buffer text = {0};
    json_t *document;

    buffer_add_char(&text, '[');
    while (text.size < MEBIBYTE)
        buffer_add_text(&text, "{},");
    buffer_add_text(&text, "{}]");
    ck_assert(!json_parse(arena, (Bytes){text.data, text.size}, MEBIBYTE, &document, &error));
    ck_assert_int_eq(error.code, ERROR_TOO_LARGE);
    ck_assert_uint_lt(arena_size(arena), 2 * MEBIBYTE);
    buffer_free(&text);
}

UNIT_MAIN("base_json", the_writer_places_commas_and_leaves_out_what_is_absent, jansson_reads_back_every_ascii_character,
          a_null_member_is_an_absent_one, a_wrong_member_is_named, a_malformed_document_is_explained,
          parsing_stops_near_its_memory_limit)
