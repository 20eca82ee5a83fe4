/* The input is a body of NDJSON or JSON. */
#include "rows.h"
#include "tarn/value/node.h"

/* The scanner takes what jansson does, as the same value. */
static void compare_with_jansson(Arena *arena, Bytes input)
{
    JsonScanner scanner = {.at = input.data, .end = input.data + input.size, .arena = arena, .memory_limit = SIZE_MAX};
    json_t *expected;
    json_t *found;
    JsonNode node;
    Error error;

    if (!json_parse(arena, input, JSON_MEMORY_LIMIT, &expected, &error))
        return;
    if (!json_scan(&scanner, &node)) {
        REQUIRE(strstr(scanner.problem, "too deep") != NULL || memchr(input.data, '\0', input.size) != NULL, "%s",
                scanner.problem);
        return;
    }
    REQUIRE(node.kind == NODE_STRING ||
                (json_parse(arena, node_to_text(arena, &node), JSON_MEMORY_LIMIT, &found, &error) &&
                 json_equal(expected, found)),
            "another value");
}

static void fuzz(Arena *arena, Bytes input)
{
    BadRows refused = read_body(arena, ROW_FORMAT_JSON, input);

    VECTOR_EACH (row, &refused)
        REQUIRE(row->row[0] != '{' || row->text == NULL || strstr(row->message, "twice") != NULL,
                "a column that was made for it refuses %s", row->message);
    compare_with_jansson(arena, input);
}
