/* A filter as a condition in DuckDB's SQL. */
#include "bind.h"
#include "tarn/base/text.h"
#include "tarn/value/json.h"

typedef struct {
    Binder binder; /* for names */
    ConstantWriter *write_constant;
    Buffer *sql;
} ConditionWriter;

static bool has_field(const Column *column, const Column *field)
{
    for (size_t i = 0; column != field && i < column->child_count; i++) {
        if (has_field(&column->children[i], field))
            return true;
    }
    return column == field;
}

static void write_column(const ConditionWriter *writer, const Column *field)
{
    const Column *column = writer->binder.columns;

    while (!has_field(column, field))
        column++;
    buffer_add_quoted(writer->sql, column->name, '"');
    while (column != field) {
        for (column = column->children; !has_field(column, field);)
            column++;
        buffer_add_char(writer->sql, '[');
        buffer_add_quoted(writer->sql, column->name, '\'');
        buffer_add_char(writer->sql, ']');
    }
}

/* The end of a prefix's range may be no valid text. */
static void write_comparison(const ConditionWriter *writer, const Column *column, const char *symbol,
                             const Value *value)
{
    bool as_bytes = column->type.id == TYPE_VARCHAR && !text_is_utf8(value->bytes);

    buffer_add_text(writer->sql, as_bytes ? "encode(" : "(");
    write_column(writer, column);
    buffer_printf(writer->sql, ") %s ", symbol);
    writer->write_constant(writer->sql, as_bytes ? &(Column){.type.id = TYPE_BLOB} : column, value);
}

static void write_leaf(const ConditionWriter *writer, const Column *column, const FilterNode *leaf)
{
    Buffer *sql = writer->sql;

    if (leaf->kind == FILTER_RANGE) {
        if (leaf->lower != NULL)
            write_comparison(writer, column, leaf->lower_inclusive ? ">=" : ">", leaf->lower);
        buffer_add_text(sql, leaf->lower != NULL && leaf->upper != NULL ? " AND " : "");
        if (leaf->upper != NULL)
            write_comparison(writer, column, leaf->upper_inclusive ? "<=" : "<", leaf->upper);
    } else if (leaf->value_count == 1) {
        write_comparison(writer, column, leaf->kind == FILTER_IN ? "=" : "<>", leaf->values);
    } else if (leaf->value_count == 0) {
        write_column(writer, column);
        buffer_add_text(sql, leaf->kind == FILTER_IS_NULL ? " IS NULL" : " IS NOT NULL");
    } else {
        write_column(writer, column);
        for (size_t i = 0; i < leaf->value_count; i++) {
            buffer_add_text(sql, i > 0 ? ", " : leaf->kind == FILTER_IN ? " IN (" : " NOT IN (");
            writer->write_constant(sql, column, &leaf->values[i]);
        }
        buffer_add_char(sql, ')');
    }
}

static void write_node(const ConditionWriter *writer, const Filter *filter, const FilterNode *node)
{
    buffer_add_char(writer->sql, '(');
    for (size_t i = 0; i < node->child_count; i++) {
        buffer_add_text(writer->sql, i == 0 ? "" : node->kind == FILTER_AND ? " AND " : " OR ");
        write_node(writer, filter, &node->children[i]);
    }
    if (node->kind == FILTER_ANY || node->kind == FILTER_NOTHING)
        buffer_add_text(writer->sql, node->kind == FILTER_ANY ? "true" : "false");
    else if (node->child_count == 0)
        write_leaf(writer, filter->columns.items[node->slot], node);
    buffer_add_char(writer->sql, ')');
}

static bool write_json_predicate(ConditionWriter *writer, const Syntax *predicate)
{
    static const char *const SYMBOLS[] = {NULL, " < ", " = ", " <= ", " > ", " <> ", " >= "};
    const Syntax *term = predicate->operands.items[0];
    Binder *binder = &writer->binder;
    const Column *column = NULL;
    SyntaxKind kind = predicate->kind;

    if (term->kind == SYNTAX_COLUMN && !bind_name(binder, term, &column))
        return false;
    if (column == NULL) {
        error_fill(binder->error, ERROR_UNSUPPORTED, "the term %s is no column or struct field",
                   syntax_excerpt(binder->arena, term->source));
        return error_hint(binder->error, "write the filter in SQL");
    }
    if (kind == SYNTAX_IN && predicate->operands.count == 1) {
        buffer_add_text(writer->sql, "false");
        return true;
    }
    write_column(writer, column);
    buffer_add_text(writer->sql, kind == SYNTAX_IS_NULL   ? " IS NULL"
                                 : kind == SYNTAX_IS_NAN  ? " = 'NaN'::DOUBLE"
                                 : kind == SYNTAX_COMPARE ? SYMBOLS[predicate->order]
                                 : kind == SYNTAX_IN      ? " IN "
                                                          : " ^@ ");
    for (size_t i = 1; i < predicate->operands.count; i++) {
        Value value;

        if (!value_nearest_from_json(binder->arena, column, predicate->operands.items[i]->literal.json, &value,
                                     binder->error))
            return false;
        buffer_add_text(writer->sql, i == 1 ? "(" : ", ");
        writer->write_constant(writer->sql, column, &value);
    }
    buffer_add_text(writer->sql, predicate->operands.count > 1 ? ")" : "");
    return true;
}

static bool write_json_condition(ConditionWriter *writer, const Syntax *syntax)
{
    bool written = true;

    buffer_add_text(writer->sql, syntax->negated || syntax->kind == SYNTAX_NOT ? "(NOT (" : "((");
    if (syntax->kind == SYNTAX_LITERAL)
        buffer_add_text(writer->sql, syntax->literal.exact.digits != 0 ? "true" : "false");
    else if (syntax->kind >= SYNTAX_IS_NULL)
        written = write_json_predicate(writer, syntax);
    else
        for (size_t i = 0; written && i < syntax->operands.count; i++) {
            buffer_add_text(writer->sql, i == 0 ? "" : syntax->kind == SYNTAX_AND ? " AND " : " OR ");
            written = write_json_condition(writer, syntax->operands.items[i]);
        }
    buffer_add_text(writer->sql, "))");
    return written;
}

bool filter_write_sql(Arena *arena, const Filter *filter, ConstantWriter *write_constant, Buffer *sql, Error *error)
{
    ConditionWriter writer = {{.arena = arena,
                               .syntax = filter->syntax,
                               .columns = filter->table_columns,
                               .column_count = filter->table_column_count,
                               .error = error},
                              write_constant,
                              sql};

    if (filter->is_exact) {
        write_node(&writer, filter, &filter->root);
        return true;
    }
    const Syntax *root = filter->syntax->root;

    if (!filter->syntax->is_sql)
        return write_json_condition(&writer, root);
    buffer_add_char(sql, '(');
    buffer_add(sql, root->source.data, root->source.size);
    buffer_add_char(sql, ')');
    return true;
}

bool filter_reads_column(const Filter *filter, const Column *column)
{
    VECTOR_EACH (field, &filter->columns) {
        if (has_field(column, *field))
            return true;
    }
    return !filter->is_exact;
}
