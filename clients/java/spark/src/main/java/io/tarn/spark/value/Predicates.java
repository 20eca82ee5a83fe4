package io.tarn.spark.value;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Filter;
import io.tarn.client.value.Filter.Operator;
import io.tarn.client.value.Filter.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataTypes;

/** Turns Spark's predicates into filters that keep exactly the same rows, where there is one. */
public record Predicates(List<Column> columns) {
    private static final Map<String, Operator> OPERATORS =
            Map.of(
                    "=",
                    Operator.EQ,
                    "<",
                    Operator.LT,
                    "<=",
                    Operator.LT_EQ,
                    ">",
                    Operator.GT,
                    ">=",
                    Operator.GT_EQ);
    private static final Map<String, String> MIRRORED =
            Map.of("<", ">", "<=", ">=", ">", "<", ">=", "<=");

    public Optional<Filter> convert(Expression expression) {
        if (!(expression instanceof Predicate predicate)) {
            return Optional.empty();
        }
        Expression[] operands = predicate.children();
        String name = predicate.name();
        return switch (name) {
            case "ALWAYS_TRUE" -> Optional.of(Filter.TRUE);
            case "ALWAYS_FALSE" -> Optional.of(Filter.FALSE);
            case "AND" -> convertAll(operands).map(Filter::and);
            case "OR" -> convertAll(operands).map(Filter::or);
            case "NOT" -> convert(operands[0]).map(Filter.Not::new);
            case "IS_NULL" -> term(operands[0]).map(Filter.IsNull::new);
            case "IS_NOT_NULL" ->
                    term(operands[0]).map(term -> new Filter.Not(new Filter.IsNull(term)));
            case "IN" -> term(operands[0]).flatMap(term -> list(term, operands));
            case "STARTS_WITH" ->
                    term(operands[0])
                            .filter(term -> term.leaf().kind() == Kind.VARCHAR)
                            .flatMap(term -> compare(term, Operator.STARTS_WITH, operands[1]));
            case "=", "<>", "<=>", "<", "<=", ">", ">=" ->
                    operands[0] instanceof Literal
                            ? term(operands[1])
                                    .flatMap(
                                            term ->
                                                    compare(
                                                            term,
                                                            MIRRORED.getOrDefault(name, name),
                                                            operands[0]))
                            : term(operands[0]).flatMap(term -> compare(term, name, operands[1]));
            default -> Optional.empty();
        };
    }

    public Optional<List<Filter>> convertAll(Expression[] expressions) {
        List<Filter> filters =
                Arrays.stream(expressions)
                        .flatMap(expression -> convert(expression).stream())
                        .toList();
        return filters.size() == expressions.length ? Optional.of(filters) : Optional.empty();
    }

    private Optional<Term> term(Expression expression) {
        if (!(expression instanceof NamedReference reference)) {
            return Optional.empty();
        }
        List<Column> path = new ArrayList<>();
        List<Column> among = columns;
        for (String name : reference.fieldNames()) {
            Column column = Column.find(among, name).orElse(null);
            if (column == null) {
                return Optional.empty();
            }
            path.add(column);
            among = column.kind() == Kind.STRUCT ? column.children() : List.of();
        }
        return Optional.of(new Term(path));
    }

    private static Optional<Filter> compare(Term term, String operator, Expression operand) {
        if (operator.equals("<=>")) {
            Filter isNull = new Filter.IsNull(term);
            return operand instanceof Literal<?> literal && literal.value() == null
                    ? Optional.of(isNull)
                    : compare(term, Operator.EQ, operand)
                            .map(equal -> Filter.and(List.of(new Filter.Not(isNull), equal)));
        }
        return operator.equals("<>")
                ? compare(term, Operator.EQ, operand).map(Filter.Not::new)
                : compare(term, OPERATORS.get(operator), operand);
    }

    private static Optional<Filter> compare(Term term, Operator operator, Expression operand) {
        return value(term, operand).map(value -> new Filter.Comparison(term, operator, value));
    }

    private static Optional<Filter> list(Term term, Expression[] operands) {
        if (operands.length == 1 || operands.length > Filter.LONGEST_LIST) {
            return operands.length == 1 ? Optional.of(Filter.FALSE) : Optional.empty();
        }
        List<Object> values =
                Arrays.stream(operands)
                        .skip(1)
                        .flatMap(operand -> value(term, operand).stream())
                        .toList();
        return values.size() == operands.length - 1
                ? Optional.of(new Filter.In(term, values))
                : Optional.empty();
    }

    /**
     * Some types, such as UUIDs, reach Spark as text, and it compares that text. This agrees with
     * the lake's order only for a constant in the canonical spelling.
     */
    private static Optional<Object> value(Term term, Expression operand) {
        Column column = term.leaf();
        if (!(operand instanceof Literal<?> literal)
                || !literal.dataType().equals(SparkTypes.toSpark(column))) {
            return Optional.empty();
        }
        try {
            return Optional.ofNullable(SparkValues.fromSpark(column, literal.value()))
                    .filter(term::accepts)
                    .filter(
                            value ->
                                    !literal.dataType().equals(DataTypes.StringType)
                                            || SparkValues.toSpark(column, value)
                                                    .equals(literal.value()));
        } catch (TarnException notOfTheType) {
            return Optional.empty();
        }
    }
}
