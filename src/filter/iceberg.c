/* Filters in the shape of Iceberg's REST expressions. */
#include <ctype.h>
#include <string.h>

#include "syntax.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

typedef struct {
    Arena *arena;
    FilterSyntax *filter;
    Error *error;
} ExpressionReader;

typedef struct {
    const char *name;
    const char *first, *second; /* its members beside "type" */
    SyntaxKind kind;
    unsigned order;
    bool negated;
} ExpressionForm;

static const ExpressionForm FORMS[] = {
    {"true", NULL, NULL, SYNTAX_LITERAL, 0, false},
    {"false", NULL, NULL, SYNTAX_LITERAL, 0, true},
    {"and", "left", "right", SYNTAX_AND, 0, false},
    {"or", "left", "right", SYNTAX_OR, 0, false},
    {"not", "child", NULL, SYNTAX_NOT, 0, false},
    {"is-null", "term", NULL, SYNTAX_IS_NULL, 0, false},
    {"not-null", "term", NULL, SYNTAX_IS_NULL, 0, true},
    {"is-nan", "term", NULL, SYNTAX_IS_NAN, 0, false},
    {"not-nan", "term", NULL, SYNTAX_IS_NAN, 0, true},
    {"lt", "term", "value", SYNTAX_COMPARE, ORDER_LESS, false},
    {"lt-eq", "term", "value", SYNTAX_COMPARE, ORDER_LESS | ORDER_EQUAL, false},
    {"gt", "term", "value", SYNTAX_COMPARE, ORDER_GREATER, false},
    {"gt-eq", "term", "value", SYNTAX_COMPARE, ORDER_GREATER | ORDER_EQUAL, false},
    {"eq", "term", "value", SYNTAX_COMPARE, ORDER_EQUAL, false},
    {"not-eq", "term", "value", SYNTAX_COMPARE, ORDER_LESS | ORDER_GREATER, false},
    {"starts-with", "term", "value", SYNTAX_STARTS_WITH, 0, false},
    {"not-starts-with", "term", "value", SYNTAX_STARTS_WITH, 0, true},
    {"in", "term", "values", SYNTAX_IN, 0, false},
    {"not-in", "term", "values", SYNTAX_IN, 0, true},
};

static const TextLocation *locate(ExpressionReader *reader, const TextLocation *parent, const char *key, size_t index)
{
    return arena_copy(reader->arena, &(TextLocation){parent, key, index}, sizeof(TextLocation));
}

static bool fail_at(ExpressionReader *reader, const TextLocation *location)
{
    reader->error->code = ERROR_INVALID_FILTER;
    (void)syntax_locate_error(location, reader->error);
    return false;
}

static bool new_node(ExpressionReader *reader, SyntaxKind kind, const TextLocation *location, Syntax **node)
{
    if (!syntax_new(reader->arena, reader->filter, kind, node, reader->error))
        return false;
    (*node)->location = location;
    return true;
}

/* Also takes NOT_NULL for not-null. */
static bool names_form(const char *typed, const char *name)
{
    while (*name != '\0' && (*typed == '_' ? '-' : tolower((unsigned char)*typed)) == *name) {
        typed++;
        name++;
    }
    return *name == '\0' && *typed == '\0';
}

static bool find_form(json_t *json, const ExpressionForm **form, Error *error)
{
    json_t *type = json_object_get(json, "type");
    Suggestion suggestion = {0};

    if (json_is_boolean(json)) {
        *form = &FORMS[json_is_false(json)];
        return true;
    }
    if (!json_is_object(json))
        return error_set(error, ERROR_INVALID_FILTER, "expected an expression object, not %s", json_describe(json));
    if (type == NULL)
        return error_set(error, ERROR_INVALID_FILTER, "an expression needs a \"type\", such as \"eq\" or \"and\"");
    if (!json_read_value(type, MEMBER_TEXT, (void *)&suggestion.typed, error))
        return error_under_key(error, "type");
    for (*form = FORMS; *form < FORMS + COUNT_OF(FORMS); (*form)++) {
        if (names_form(suggestion.typed, (*form)->name))
            return true;
        suggestion_offer(&suggestion, (*form)->name);
    }
    error_fill(error, ERROR_INVALID_FILTER, "unknown expression type \"%.80s\"", suggestion.typed);
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    else
        error_fill_hint(error, "types include and, or, not, eq, not-eq, lt, lt-eq, gt, gt-eq, in and is-null");
    return error_under_key(error, "type");
}

static bool read_form(json_t *json, const ExpressionForm **form, json_t *parts[2], Error *error)
{
    const char *type = NULL;

    if (!find_form(json, form, error))
        return false;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, (void *)&type, true},
        {(*form)->first, MEMBER_ANY, (void *)&parts[0], true},
        {(*form)->second, (*form)->kind == SYNTAX_IN ? MEMBER_ARRAY : MEMBER_ANY, (void *)&parts[1], true},
    };
    size_t count = 1 + (size_t)((*form)->first != NULL) + (size_t)((*form)->second != NULL);

    return json_is_boolean(json) || json_read_members(json, members, count, error);
}

static bool read_term_name(json_t *json, const char **name, const char **transform, Error *error)
{
    const char *type = NULL;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, (void *)&type, true},
        {"term", MEMBER_TEXT, (void *)name, true},
        {"transform", MEMBER_TEXT, (void *)transform, false},
    };

    if (!json_is_object(json))
        return json_read_value(json, MEMBER_TEXT, (void *)name, error);
    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (!text_same_name(type, *transform == NULL ? "reference" : "transform"))
        return error_set(error, ERROR_INVALID_FILTER,
                         "a term is a column's name, a \"reference\", or a \"transform\" that names its transform");
    return true;
}

static bool read_term(ExpressionReader *reader, json_t *json, const TextLocation *location, Syntax **term)
{
    const char *name = NULL;
    const char *transform = NULL;

    if (!read_term_name(json, &name, &transform, reader->error))
        return fail_at(reader, location);
    if (!new_node(reader, SYNTAX_COLUMN, location, term))
        return false;
    (*term)->source = bytes_of(name);
    (*term)->is_whole_path = true;
    *VECTOR_ADD(reader->arena, &(*term)->path) = name;
    *VECTOR_ADD(reader->arena, &reader->filter->mentions) = *term;
    if (transform == NULL)
        return true;
    if (!new_node(reader, SYNTAX_OPAQUE, location, term))
        return false;
    (*term)->source = bytes_of(arena_printf(reader->arena, "%s(%s)", transform, name));
    return true;
}

static bool add_value(ExpressionReader *reader, Syntax *node, json_t *json, const TextLocation *location)
{
    Syntax *value = NULL;

    /* As SQL's NULL it would match nothing, which a program that sends it hardly means. */
    if (json_is_null(json)) {
        error_fill(reader->error, ERROR_INVALID_FILTER, "a value in an expression cannot be null");
        error_fill_hint(reader->error, "use \"is-null\" or \"not-null\"");
        return fail_at(reader, location);
    }
    if (!new_node(reader, SYNTAX_LITERAL, location, &value))
        return false;
    value->literal = (Literal){.kind = LITERAL_JSON, .json = json};
    syntax_add_operand(reader->arena, node, value);
    return true;
}

static bool read_predicate(ExpressionReader *reader, const ExpressionForm *form, json_t *parts[2], Syntax *node)
{
    const TextLocation *values = locate(reader, node->location, form->second, 0);
    Syntax *term = NULL;

    if (!read_term(reader, parts[0], locate(reader, node->location, form->first, 0), &term))
        return false;
    node->order = form->order;
    node->negated = form->negated;
    node->source = bytes_of(arena_printf(reader->arena, "%s on %s", form->name, term->source.data));
    syntax_add_operand(reader->arena, node, term);
    if (form->kind != SYNTAX_IN)
        return form->second == NULL || add_value(reader, node, parts[1], values);
    for (size_t i = 0; i < json_array_size(parts[1]); i++) {
        if (!add_value(reader, node, json_array_get(parts[1], i), locate(reader, values, NULL, i)))
            return false;
    }
    return true;
}

/* An AND in an AND adds to its parent, and so does an OR in an OR: only the JSON parser limits such a chain. */
static bool add_expression(ExpressionReader *reader, Syntax *parent, json_t *json, const TextLocation *location,
                           unsigned depth)
{
    const ExpressionForm *form = NULL;
    json_t *parts[2] = {0};
    Syntax *node = parent;

    if (!read_form(json, &form, parts, reader->error))
        return fail_at(reader, location);
    if (form->kind != parent->kind || form->kind == SYNTAX_NOT) {
        if (!syntax_check_depth(depth++, reader->error) || !new_node(reader, form->kind, location, &node))
            return false;
        syntax_add_operand(reader->arena, parent, node);
    }
    if (form->kind == SYNTAX_LITERAL) {
        node->literal = literal_of_boolean(!form->negated);
        return true;
    }
    if (form->kind >= SYNTAX_IS_NULL)
        return read_predicate(reader, form, parts, node);
    return add_expression(reader, node, parts[0], locate(reader, location, form->first, 0), depth) &&
           (form->second == NULL ||
            add_expression(reader, node, parts[1], locate(reader, location, form->second, 0), depth));
}

bool iceberg_parse(Arena *arena, json_t *json, FilterSyntax *filter, Error *error)
{
    ExpressionReader reader = {arena, filter, error};
    Syntax *root = ARENA_NEW(arena, Syntax);

    root->kind = SYNTAX_AND;
    filter->root = root;
    return add_expression(&reader, root, json, NULL, 0);
}
