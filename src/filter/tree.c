/*
 * A SQL filter as a JSON tree, so that a client can apply it to rows without a SQL parser of its own.
 *
 * The tree is made from the syntax and not from the bound filter, which may match more rows than the SQL does. It needs
 * no table, so it also serves a table that the client's transaction has yet to create. Whatever the tree cannot say
 * exactly is refused.
 */
#include <stdlib.h>
#include <strings.h>

#include "bind.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/filter/json.h"

/* Clients walk the tree by recursion. */
#define TREE_NESTING_LIMIT 64

typedef struct {
    Arena *arena;
    JsonWriter json;
    Error *error;
} TreeWriter;

static bool refuse(TreeWriter *writer, const Syntax *part)
{
    error_fill(writer->error, ERROR_INVALID_FILTER, "a client cannot evaluate `%s`",
               syntax_excerpt(writer->arena, part->source));
    return error_hint(writer->error, "use AND, OR, NOT, comparisons of a column with a constant, IN, BETWEEN, IS NULL, "
                                     "IS DISTINCT FROM and LIKE 'prefix%%'");
}

static void begin_node(TreeWriter *writer, const char *type)
{
    json_begin_object(&writer->json);
    json_write_member_text(&writer->json, "type", type);
}

/* Begins a node that has one child, which the caller writes next. */
static void begin_parent(TreeWriter *writer, const char *type)
{
    begin_node(writer, type);
    json_write_key(&writer->json, "child");
}

static void write_bare_node(TreeWriter *writer, const char *type)
{
    begin_node(writer, type);
    json_end_object(&writer->json);
}

/* A number gets its sign, and loses the underscores that SQL allows between digits. */
static Bytes constant_text(Arena *arena, const WrittenConstant *constant)
{
    if (constant->kind != CONSTANT_NUMBER)
        return constant->text;
    char *text = arena_alloc(arena, constant->text.size + 1);
    size_t size = 0;

    if (constant->is_negative)
        text[size++] = '-';
    for (size_t i = 0; i < constant->text.size; i++) {
        if (constant->text.data[i] != '_')
            text[size++] = constant->text.data[i];
    }
    return (Bytes){text, size};
}

static void write_constant(TreeWriter *writer, const WrittenConstant *constant)
{
    json_begin_object(&writer->json);
    if (constant->kind != CONSTANT_NULL) {
        json_write_key(&writer->json, constant->kind == CONSTANT_NUMBER ? "number" : "string");
        json_write_bytes(&writer->json, constant_text(writer->arena, constant));
    }
    if (constant->type.id != TYPE_UNKNOWN)
        json_write_member_text(&writer->json, "type", type_name(writer->arena, constant->type));
    json_end_object(&writer->json);
}

/* Begins a test of a column. The caller writes its constants, and then calls end_test. */
static void begin_test(TreeWriter *writer, const char *type, const Syntax *column)
{
    begin_node(writer, type);
    json_begin_member_array(&writer->json, "column");
    VECTOR_EACH (name, &column->path)
        json_write_text(&writer->json, *name);
    json_end_array(&writer->json);
    json_begin_member_array(&writer->json, "constants");
}

static void end_test(TreeWriter *writer)
{
    json_end_array(&writer->json);
    json_end_object(&writer->json);
}

/* `constant` is NULL for a test that takes none. */
static void write_test(TreeWriter *writer, const char *type, const Syntax *column, const WrittenConstant *constant)
{
    begin_test(writer, type, column);
    if (constant != NULL)
        write_constant(writer, constant);
    end_test(writer);
}

static bool is_plain_number(const Syntax *operand)
{
    return operand->kind == SYNTAX_LITERAL && operand->literal.kind == LITERAL_EXACT &&
           operand->constant.kind == CONSTANT_NUMBER && operand->constant.type.id == TYPE_UNKNOWN;
}

static int exact_sign(ExactNumber number)
{
    if (number.digits == 0)
        return 0;
    return number.negative ? -1 : 1;
}

/* Generated SQL is full of 1 = 1. */
static bool write_comparison_of_numbers(TreeWriter *writer, const Syntax *comparison)
{
    ExactNumber left = comparison->operands.items[0]->literal.exact;
    ExactNumber right = comparison->operands.items[1]->literal.exact;
    int scale = MAX_OF(left.scale, right.scale);
    bool inexact = false;

    if (!exact_rescale(&left, scale, &inexact) || !exact_rescale(&right, scale, &inexact))
        return refuse(writer, comparison);
    int difference = exact_sign(left) - exact_sign(right);

    if (difference == 0)
        difference = exact_sign(left) * ((left.digits > right.digits) - (left.digits < right.digits));
    unsigned unequal = difference < 0 ? ORDER_LESS : ORDER_GREATER;

    write_bare_node(writer, (comparison->order & (difference == 0 ? ORDER_EQUAL : unequal)) != 0 ? "true" : "false");
    return true;
}

/* A comparison, or IS NOT DISTINCT FROM. The column may stand on either side. */
static bool write_comparison(TreeWriter *writer, const Syntax *comparison)
{
    static const char *const NAMES[] = {
        [ORDER_LESS] = "lt",
        [ORDER_EQUAL] = "eq",
        [ORDER_GREATER] = "gt",
        [ORDER_LESS | ORDER_EQUAL] = "lt-eq",
        [ORDER_LESS | ORDER_GREATER] = "not-eq",
        [ORDER_GREATER | ORDER_EQUAL] = "gt-eq",
    };
    Syntax *const *operands = comparison->operands.items;
    bool mirrored = operands[1]->kind == SYNTAX_COLUMN;
    const Syntax *column = operands[mirrored];
    const WrittenConstant *constant = &operands[!mirrored]->constant;

    if (comparison->kind == SYNTAX_COMPARE && is_plain_number(operands[0]) && is_plain_number(operands[1]))
        return write_comparison_of_numbers(writer, comparison);
    if (column->kind != SYNTAX_COLUMN || constant->kind == CONSTANT_NONE)
        return refuse(writer, comparison);
    if (comparison->kind == SYNTAX_COMPARE) {
        write_test(writer, NAMES[mirrored ? order_mirror(comparison->order) : comparison->order], column, constant);
    } else if (constant->kind == CONSTANT_NULL) {
        write_test(writer, "is-null", column, NULL);
    } else {
        begin_parent(writer, "is-true");
        write_test(writer, "eq", column, constant);
        json_end_object(&writer->json);
    }
    return true;
}

/* A test whose first operand is the column, and whose others are its constants. */
static bool write_column_test(TreeWriter *writer, const char *type, const Syntax *test)
{
    if (test->operands.items[0]->kind != SYNTAX_COLUMN)
        return refuse(writer, test);
    begin_test(writer, type, test->operands.items[0]);
    for (size_t i = 1; i < test->operands.count; i++) {
        if (test->operands.items[i]->constant.kind == CONSTANT_NONE)
            return refuse(writer, test);
        write_constant(writer, &test->operands.items[i]->constant);
    }
    end_test(writer);
    return true;
}

static bool write_like(TreeWriter *writer, const Syntax *like)
{
    Bytes texts[2] = {{0}, {0}}; /* the pattern and its escape character */

    for (size_t i = 1; i < like->operands.count; i++) {
        const WrittenConstant *constant = &like->operands.items[i]->constant;

        if (constant->kind != CONSTANT_STRING || constant->type.id != TYPE_UNKNOWN)
            return refuse(writer, like);
        texts[i - 1] = constant->text;
    }
    Pattern pattern = pattern_of_like(writer->arena, texts[0], texts[1]);
    WrittenConstant prefix = {.kind = CONSTANT_STRING, .type.id = TYPE_VARCHAR, .text = pattern.prefix};

    if (like->operands.items[0]->kind != SYNTAX_COLUMN || pattern.kind == PATTERN_OTHER)
        return refuse(writer, like);
    write_test(writer, pattern.kind == PATTERN_WHOLE ? "eq" : "starts-with", like->operands.items[0], &prefix);
    return true;
}

static bool write_truth_value(TreeWriter *writer, const Syntax *syntax)
{
    if (syntax->literal.kind == LITERAL_NULL)
        write_bare_node(writer, "null");
    else if (syntax->literal.type == TYPE_BOOLEAN)
        write_bare_node(writer, syntax->literal.exact.digits != 0 ? "true" : "false");
    else
        return refuse(writer, syntax);
    return true;
}

static bool write_condition(TreeWriter *writer, const Syntax *syntax, bool negated);

static bool write_parent(TreeWriter *writer, const char *type, const Syntax *child, bool negated)
{
    begin_parent(writer, type);
    if (!write_condition(writer, child, negated))
        return false;
    json_end_object(&writer->json);
    return true;
}

static bool write_junction(TreeWriter *writer, const Syntax *junction)
{
    begin_node(writer, junction->kind == SYNTAX_AND ? "and" : "or");
    json_begin_member_array(&writer->json, "children");
    VECTOR_EACH (child, &junction->operands) {
        if (!write_condition(writer, *child, false))
            return false;
    }
    json_end_array(&writer->json);
    json_end_object(&writer->json);
    return true;
}

/* With `negated`, writes NOT of the condition. */
static bool write_condition(TreeWriter *writer, const Syntax *syntax, bool negated)
{
    if (negated != syntax->negated)
        return write_parent(writer, "not", syntax, syntax->negated);
    switch (syntax->kind) {
    case SYNTAX_LITERAL:
        return write_truth_value(writer, syntax);
    case SYNTAX_COLUMN:
        write_test(writer, "eq", syntax,
                   &(WrittenConstant){.kind = CONSTANT_STRING, .type.id = TYPE_BOOLEAN, .text = bytes_of("true")});
        return true;
    case SYNTAX_AND:
    case SYNTAX_OR:
        return write_junction(writer, syntax);
    case SYNTAX_NOT:
        return write_condition(writer, syntax->operands.items[0], true);
    case SYNTAX_IS_TRUE:
    case SYNTAX_IS_FALSE:
        return write_parent(writer, "is-true", syntax->operands.items[0], syntax->kind == SYNTAX_IS_FALSE);
    case SYNTAX_COMPARE:
    case SYNTAX_NOT_DISTINCT:
        return write_comparison(writer, syntax);
    case SYNTAX_IS_NULL:
        return write_column_test(writer, "is-null", syntax);
    case SYNTAX_IN:
        return write_column_test(writer, "in", syntax);
    case SYNTAX_BETWEEN:
        return write_column_test(writer, "between", syntax);
    case SYNTAX_STARTS_WITH:
        return write_column_test(writer, "starts-with", syntax);
    case SYNTAX_LIKE:
        return write_like(writer, syntax);
    default:
        return refuse(writer, syntax);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static TextList distinct_column_names(Arena *arena, const FilterSyntax *syntax)
{
    TextList all = {0};
    TextList distinct = {0};

    VECTOR_EACH (mention, &syntax->mentions)
        *VECTOR_ADD(arena, &all) = (*mention)->path.items[0];
    if (all.count > 1)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_names);
    for (size_t i = 0; i < all.count; i++) {
        if (i == 0 || !text_same_name(all.items[i - 1], all.items[i]))
            *VECTOR_ADD(arena, &distinct) = all.items[i];
    }
    return distinct;
}

bool filter_parse_tree(Arena *arena, json_t *source, const FilterSyntax **syntax, FilterTree *tree, Error *error)
{
    if (!json_is_string(source))
        return error_set(error, ERROR_INVALID_FILTER, "only a filter in SQL text can be parsed");
    bool parsed = filter_parse(arena, source, syntax, error);

    /* Checked first, so that a filter past both limits is told of the lower one. */
    if ((*syntax)->nesting > TREE_NESTING_LIMIT)
        return error_set(error, ERROR_INVALID_FILTER, "the filter nests deeper than the limit of %d for clients",
                         TREE_NESTING_LIMIT);
    if (!parsed)
        return false;
    /* It would match every row, which a client that deletes by it hardly means. */
    if ((*syntax)->root == NULL)
        return error_set(error, ERROR_INVALID_FILTER, "the filter is blank");
    Buffer out = {0};
    TreeWriter writer = {.arena = arena, .json = {.out = &out}, .error = error};
    bool written = write_condition(&writer, (*syntax)->root, false);

    tree->json.size = out.size;
    tree->json.data = buffer_finish(&out, arena);
    tree->column_names = distinct_column_names(arena, *syntax);
    return written;
}
