/* Pushing NOT into the leaves of a predicate, and checking each leaf's column and literals. */
#include "predicate.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/filter.h"
#include "tarn/value/json.h"

typedef struct {
    Arena *arena;
    const Table *table;
    int64_t since;
    JsonWriter *out;
    Error *error;
} Translation;

typedef struct {
    const char *name;
    const char *opposite; /* its NOT, for values other than NULL and NaN */
    const char *mirrored; /* with its sides swapped; NULL if there is no such form */
    const char
        *loosened; /* what it is for floats, where clients differ on the two zeros; NULL if that prunes nothing */
    enum {
        TAKES_NOTHING,
        TAKES_VALUE,
        TAKES_VALUES
    } takes;
    bool is_negative; /* some client keeps NULLs */
} Operator;

static const Operator OPERATORS[] = {
    {"eq", "not-eq", "eq", "eq", TAKES_VALUE, false},
    {"not-eq", "eq", "not-eq", NULL, TAKES_VALUE, true},
    {"lt", "gt-eq", "gt", "lt-eq", TAKES_VALUE, false},
    {"lt-eq", "gt", "gt-eq", "lt-eq", TAKES_VALUE, false},
    {"gt", "lt-eq", "lt", "gt-eq", TAKES_VALUE, false},
    {"gt-eq", "lt", "lt-eq", "gt-eq", TAKES_VALUE, false},
    {"starts-with", "not-starts-with", NULL, NULL, TAKES_VALUE, false},
    {"not-starts-with", "starts-with", NULL, NULL, TAKES_VALUE, true},
    {"in", "not-in", NULL, "in", TAKES_VALUES, false},
    {"not-in", "in", NULL, NULL, TAKES_VALUES, true},
    {"is-null", "not-null", NULL, "is-null", TAKES_NOTHING, false},
    {"not-null", "is-null", NULL, "not-null", TAKES_NOTHING, false},
    {"is-nan", "not-nan", NULL, "is-nan", TAKES_NOTHING, false},
    {"not-nan", "is-nan", NULL, NULL, TAKES_NOTHING, true},
};

static const Operator *find_operator(const char *name)
{
    for (size_t i = 0; name != NULL && i < COUNT_OF(OPERATORS); i++) {
        if (text_same_name(OPERATORS[i].name, name))
            return &OPERATORS[i];
    }
    return NULL;
}

static const char *text_at(json_t *object, const char *key)
{
    json_t *member = key == NULL ? object : json_object_get(object, key);
    const char *text = json_string_value(member);

    return text != NULL && strlen(text) == json_string_length(member) ? text : NULL;
}

/* ---- Columns ---- */

/* Iceberg joins the names of nested fields with dots, without quoting. Adds the columns that a path may have meant. */
static void find_meanings(const Translation *translation, int64_t parent, const char *path, int depth, IdList *ids)
{
    VECTOR_EACH (version, &translation->table->history->columns) {
        size_t size = strlen(version->column.name);

        if (version->parent != parent || version->life.end <= translation->since ||
            strncasecmp(path, version->column.name, size) != 0)
            continue;
        if (path[size] == '\0')
            *VECTOR_ADD(translation->arena, ids) = version->column.id;
        else if (path[size] == '.' && depth < COLUMN_DEPTH_LIMIT && ids->count < 2)
            find_meanings(translation, version->column.id, path + size + 1, depth + 1, ids);
        ids_sort(ids);
    }
}

/* NONE unless the term is a column that can mean only one. */
static int64_t find_column_id(const Translation *translation, json_t *term)
{
    IdList ids = {0};
    const char *name = text_at(term, NULL);

    if (text_equal(text_at(term, "type"), "reference")) {
        if (json_is_integer(json_object_get(term, "id")))
            return json_integer_value(json_object_get(term, "id"));
        name = text_at(term, json_object_get(term, "name") != NULL ? "name" : "term");
    }
    if (name != NULL)
        find_meanings(translation, NONE, name, 0, &ids);
    return ids.count == 1 ? ids.items[0] : NONE;
}

/* Tarn's name for a top-level column or a field of structs, or NULL. */
static const char *name_column(Arena *arena, const Column *columns, size_t count, int64_t id)
{
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];
        const char *inner =
            column->type.id == TYPE_STRUCT ? name_column(arena, column->children, column->child_count, id) : NULL;
        Buffer name = {0};

        if (column->id != id && inner == NULL)
            continue;
        name_write(&name, column->name);
        if (inner != NULL)
            buffer_printf(&name, ".%s", inner);
        return buffer_finish(&name, arena);
    }
    return NULL;
}

typedef struct {
    const Operator *test;
    bool is_negated; /* it stood under a NOT, so some client keeps NULL and NaN */
    const char *name;
    const Column *column;
    VECTOR(Value) values;
} Leaf;

static bool resolve_column(const Translation *translation, json_t *term, Leaf *leaf)
{
    const Table *table = translation->table;
    int64_t id = find_column_id(translation, term);

    leaf->name = name_column(translation->arena, table->columns, table->column_count, id);
    return leaf->name != NULL &&
           column_resolve(translation->arena, table->columns, table->column_count, leaf->name, &leaf->column,
                          &(Error){0}) &&
           leaf->column->id == id && type_is_ordered(leaf->column->type);
}

/* ---- Literals ---- */

static bool is_text_test(const Operator *test)
{
    return strstr(test->name, "starts-with") != NULL;
}

/* Java orders UUIDs as signed numbers, and clients spell bytes in different ways. */
static bool suits_column(const Operator *test, TypeId type)
{
    if (test->takes == TAKES_NOTHING)
        return strstr(test->name, "nan") == NULL || type == TYPE_FLOAT32 || type == TYPE_FLOAT64;
    if (is_text_test(test))
        return type == TYPE_VARCHAR;
    if (type == TYPE_UUID)
        return test->mirrored == NULL || text_equal(test->mirrored, test->name);
    return type != TYPE_BLOB && type != TYPE_JSON;
}

/* A number stands for days or microseconds. */
static bool read_time(Type type, int64_t number, Value *value)
{
    static const int64_t DAY_LIMIT = 2932896; /* the year 9999 */

    *value = (Value){.integer = number};
    if (type.id == TYPE_DATE)
        return number >= 0 && number <= DAY_LIMIT;
    return (type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ) && number >= 0 &&
           number / (INT64_C(86400) * 1000000) <= DAY_LIMIT;
}

static bool add_literal(const Translation *translation, json_t *literal, Leaf *leaf)
{
    Value *value = VECTOR_ADD(translation->arena, &leaf->values);
    Type type = leaf->column->type;

    if (text_equal(text_at(literal, "type"), "literal"))
        literal = json_object_get(literal, "value");
    if (literal == NULL || json_is_null(literal) || json_is_object(literal) || json_is_array(literal))
        return false;
    if (json_is_integer(literal) && read_time(type, json_integer_value(literal), value))
        return true;
    return value_nearest_from_json(translation->arena, leaf->column, literal, value, &(Error){0}) &&
           !value_is_nan(type, value);
}

static bool add_literals(const Translation *translation, json_t *literals, Leaf *leaf)
{
    if (leaf->test->takes != TAKES_VALUES)
        return leaf->test->takes == TAKES_NOTHING || add_literal(translation, literals, leaf);
    if (json_is_object(literals))
        literals = json_object_get(literals, "values");
    for (size_t i = 0; i < json_array_size(literals); i++) {
        if (!add_literal(translation, json_array_get(literals, i), leaf))
            return false;
    }
    return leaf->values.count > 0;
}

/* ---- Leaves ---- */

/* In the newer form a string is a literal, and either side may be the column. */
static bool read_leaf(const Translation *translation, json_t *predicate, Leaf *leaf)
{
    json_t *term = json_object_get(predicate, "term");
    json_t *literals = json_object_get(predicate, leaf->test->takes == TAKES_VALUES ? "values" : "value");

    if (term == NULL) {
        term = json_object_get(predicate, leaf->test->takes == TAKES_VALUE ? "left" : "child");
        literals = leaf->test->takes == TAKES_VALUE ? json_object_get(predicate, "right") : literals;
        if (text_equal(text_at(literals, "type"), "reference")) {
            json_t *left = term;

            term = literals;
            literals = left;
            leaf->test = find_operator(leaf->test->mirrored);
        }
        if (leaf->test == NULL || !json_is_object(term))
            return false;
    }
    if (leaf->is_negated)
        leaf->test = find_operator(leaf->test->opposite);
    if (!resolve_column(translation, term, leaf) || !suits_column(leaf->test, leaf->column->type.id))
        return false;
    if (type_is_float(leaf->column->type))
        leaf->test = find_operator(leaf->test->loosened);
    return leaf->test != NULL && add_literals(translation, literals, leaf);
}

static void begin_test(JsonWriter *out, const char *type, const char *term)
{
    json_begin_object(out);
    json_write_member_text(out, "type", type);
    json_write_member_text(out, "term", term);
}

/* Leaves an OR open, whose right side must follow. */
static void begin_or(JsonWriter *out, const char *type, const char *term)
{
    json_begin_object(out);
    json_write_member_text(out, "type", "or");
    json_write_key(out, "left");
    begin_test(out, type, term);
    json_end_object(out);
    json_write_key(out, "right");
}

static void write_leaf(JsonWriter *out, const Leaf *leaf)
{
    bool keeps_null = leaf->test->takes != TAKES_NOTHING && (leaf->test->is_negative || leaf->is_negated);
    bool keeps_nan = keeps_null && type_is_float(leaf->column->type);

    if (keeps_null)
        begin_or(out, "is-null", leaf->name);
    if (keeps_nan)
        begin_or(out, "is-nan", leaf->name);
    begin_test(out, leaf->test->name, leaf->name);
    if (leaf->test->takes == TAKES_VALUE)
        json_write_key(out, "value");
    else if (leaf->test->takes == TAKES_VALUES)
        json_begin_member_array(out, "values");
    VECTOR_EACH (value, &leaf->values)
        value_write_json(out, leaf->column, value);
    if (leaf->test->takes == TAKES_VALUES)
        json_end_array(out);
    for (int open = 1 + keeps_null + keeps_nan; open > 0; open--)
        json_end_object(out);
}

/* ---- The tree ---- */

typedef struct {
    bool is_negated;
    const char *junction; /* of the parent, once negated */
    int depth;            /* of changes between AND and OR */
    int nesting;          /* of the JSON that has been written */
} Place;

static bool translate(const Translation *translation, json_t *predicate, Place place);

static bool translate_junction(const Translation *translation, json_t *predicate, bool is_and, Place place)
{
    /* Each leaves room for what a leaf adds. The second is the JSON parser's. */
    static const int DEPTH_LIMIT = FILTER_DEPTH_LIMIT - 8;
    static const int NESTING_LIMIT = JSON_PARSER_MAX_DEPTH - 8;
    const char *junction = is_and != place.is_negated ? "and" : "or";
    JsonWriter *out = translation->out;

    place.depth += !text_equal(junction, place.junction);
    place.junction = junction;
    if (place.depth > DEPTH_LIMIT || ++place.nesting > NESTING_LIMIT) {
        json_write_bool(out, true);
        return true;
    }
    json_begin_object(out);
    json_write_member_text(out, "type", junction);
    json_write_key(out, "left");
    if (!translate(translation, json_object_get(predicate, "left"), place))
        return false;
    json_write_key(out, "right");
    if (!translate(translation, json_object_get(predicate, "right"), place))
        return false;
    json_end_object(out);
    return true;
}

static bool translate(const Translation *translation, json_t *predicate, Place place)
{
    const char *type =
        json_is_boolean(predicate) ? json_is_true(predicate) ? "true" : "false" : text_at(predicate, "type");

    if (type == NULL)
        return error_set(translation->error, ERROR_INVALID_FILTER,
                         "each part of a filter is true, false, or an object with a \"type\"");
    if (text_same_name(type, "and") || text_same_name(type, "or"))
        return translate_junction(translation, predicate, text_same_name(type, "and"), place);
    if (text_same_name(type, "not")) {
        place.is_negated = !place.is_negated;
        return translate(translation, json_object_get(predicate, "child"), place);
    }
    Leaf leaf = {.test = find_operator(type), .is_negated = place.is_negated};

    if (leaf.test != NULL && read_leaf(translation, predicate, &leaf))
        write_leaf(translation->out, &leaf);
    else
        json_write_bool(translation->out, !text_same_name(type, place.is_negated ? "true" : "false"));
    return true;
}

bool iceberg_translate_predicate(Arena *arena, const Table *table, int64_t since, json_t *predicate, JsonWriter *out,
                                 Error *error)
{
    return translate(&(Translation){arena, table, since, out, error}, predicate, (Place){0});
}
