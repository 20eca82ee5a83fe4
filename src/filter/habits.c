/* Well-formed conditions that make no sense for the types of their columns, and so show what was meant. */
#include <ctype.h>

#include "bind.h"
#include "tarn/base/text.h"

/* TYPE_UNKNOWN unless the operand is a column, or a condition. */
static Type type_of(Binder *binder, const Syntax *operand)
{
    const Column *column = NULL;

    if (operand->kind == SYNTAX_COLUMN && bind_name(binder, operand, &column) && column != NULL)
        return column->type;
    return (Type){.id = operand->kind >= SYNTAX_AND ? TYPE_BOOLEAN : TYPE_UNKNOWN};
}

static bool is_misused(Binder *binder, const Infix *infix)
{
    Type left = type_of(binder, infix->left);
    Type right = type_of(binder, infix->right);

    /* && tests whether lists overlap. The others take any scalar, so only two conditions are telling. */
    if (bytes_compare(infix->symbol, bytes_of("&&")) == 0)
        return (type_is_ordered(left) && left.id != TYPE_JSON) || (type_is_ordered(right) && right.id != TYPE_JSON);
    return left.id == TYPE_BOOLEAN && right.id == TYPE_BOOLEAN;
}

/* `a || b` on two boolean columns is a text, so it is a mistake only where a condition is due. */
static bool check_infixes(Binder *binder, const Syntax *part, bool is_condition)
{
    const Infix *first = NULL;

    for (const Infix *infix = part->infix; infix != NULL; infix = infix->left->infix) {
        if ((is_condition || infix->symbol.data[0] == '&') && is_misused(binder, infix))
            first = infix;
    }
    return first == NULL || advice_refuse_infix(binder->arena, binder->syntax, first, binder->error);
}

/* Such as 2022-03, 3/15/22 or 555-1234. */
static bool is_run_of_numbers(const Syntax *operand)
{
    Bytes text = operand->source;

    for (size_t i = 0; operand->kind == SYNTAX_OPAQUE && i < text.size; i++) {
        if (!isdigit((unsigned char)text.data[i]) && (i == 0 || (text.data[i] != '-' && text.data[i] != '/')))
            return false;
    }
    return operand->kind == SYNTAX_OPAQUE;
}

bool bind_check_habits(Binder *binder, const Syntax *condition)
{
    if (condition->kind < SYNTAX_IS_NULL)
        return check_infixes(binder, condition, true);
    const Syntax *unquoted = NULL;

    VECTOR_EACH (operand, &condition->operands) {
        if (!check_infixes(binder, *operand, false))
            return false;
        unquoted = unquoted == NULL && is_run_of_numbers(*operand) ? *operand : unquoted;
    }
    if (unquoted == NULL)
        return true;
    Syntax *const *operands = condition->operands.items;
    TypeId type = type_of(binder, operands[0] == unquoted ? operands[condition->operands.count - 1] : operands[0]).id;

    if (type != TYPE_VARCHAR && datetime_unit_nanos(type) == 0)
        return true;
    (void)advice_refuse_unquoted(binder->arena, binder->syntax, unquoted->source,
                                 type == TYPE_VARCHAR ? "a string" : "a date", binder->error);
    return type == TYPE_VARCHAR ? false : error_hint(binder->error, FULL_DATE_HINT);
}
