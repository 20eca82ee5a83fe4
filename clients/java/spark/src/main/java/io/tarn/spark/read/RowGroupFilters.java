package io.tarn.spark.read;

import io.tarn.client.parquet.ColumnSource;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.value.Filter;
import io.tarn.client.value.Filter.Operator;
import io.tarn.client.value.Filter.Term;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.Operators;
import org.apache.parquet.io.api.Binary;

/**
 * Turns a filter into a predicate by which Parquet skips row groups and pages of one file, under
 * the file's own names. It may keep more rows than the filter. Null keeps all.
 */
record RowGroupFilters(List<ColumnSource> sources) {
    /** Parquet tests each part against each row group's dictionary. */
    private static final int MOST_PARTS = 50;

    FilterPredicate convert(Filter filter) {
        if (filter instanceof Filter.Junction junction) {
            List<FilterPredicate> parts =
                    junction.parts().stream()
                            .limit(MOST_PARTS + 1)
                            .map(this::convert)
                            .filter(Objects::nonNull)
                            .toList();
            if (junction.all()) {
                return join(parts, FilterApi::and);
            }
            return parts.size() == junction.parts().size() ? join(parts, FilterApi::or) : null;
        }
        if (filter instanceof Filter.Comparison comparison) {
            return compare(comparison.term(), comparison.operator(), comparison.value());
        }
        if (filter instanceof Filter.In list) {
            List<Object> values = list.values();
            return convert(
                    values.size() <= MOST_PARTS
                            ? Filter.or(
                                    values.stream()
                                            .<Filter>map(
                                                    value ->
                                                            new Filter.Comparison(
                                                                    list.term(),
                                                                    Operator.EQ,
                                                                    value))
                                            .toList())
                            : Filter.and(
                                    List.of(
                                            new Filter.Comparison(
                                                    list.term(), Operator.GT_EQ, values.get(0)),
                                            new Filter.Comparison(
                                                    list.term(),
                                                    Operator.LT_EQ,
                                                    values.get(values.size() - 1)))));
        }
        return filter instanceof Filter.IsNull isNull
                ? compare(isNull.term(), Operator.EQ, null)
                : null;
    }

    private static FilterPredicate join(
            List<FilterPredicate> parts, BinaryOperator<FilterPredicate> operator) {
        return parts.stream().reduce(operator).orElse(null);
    }

    /**
     * Floats are left out, since Parquet's bounds ignore NaN. So are names with dots, which it
     * takes for paths.
     */
    private FilterPredicate compare(Term term, Operator operator, Object value) {
        ParquetField field =
                sources.stream()
                        .filter(
                                source ->
                                        source.column().id() == term.leaf().id()
                                                && source.isNative())
                        .map(ColumnSource::stored)
                        .findFirst()
                        .orElse(null);
        if (field == null
                || field.shape() != ParquetField.Shape.PRIMITIVE
                || field.name().contains(".")) {
            return null;
        }
        Long number =
                value instanceof BigDecimal decimal
                        ? (Long) decimal.unscaledValue().longValue()
                        : value instanceof Long whole ? whole : null;
        return switch (term.leaf().kind()) {
            case VARCHAR, BLOB ->
                    compare(
                            FilterApi.binaryColumn(field.name()),
                            operator,
                            value == null ? null : Binary.fromConstantByteArray((byte[]) value));
            case INT8, INT16, INT32, INT64, DECIMAL, DATE, TIMESTAMP, TIMESTAMPTZ ->
                    switch (field.primitive().getPrimitiveTypeName()) {
                        case INT64 -> compare(FilterApi.longColumn(field.name()), operator, number);
                        case INT32 ->
                                number != null && number != number.intValue()
                                        ? null
                                        : compare(
                                                FilterApi.intColumn(field.name()),
                                                operator,
                                                number == null
                                                        ? null
                                                        : (Integer) number.intValue());
                        default -> null;
                    };
            default -> null;
        };
    }

    private static <T extends Comparable<T>, C extends Operators.Column<T> & Operators.SupportsLtGt>
            FilterPredicate compare(C column, Operator operator, T value) {
        return switch (operator) {
            case EQ -> FilterApi.eq(column, value);
            case LT -> FilterApi.lt(column, value);
            case LT_EQ -> FilterApi.ltEq(column, value);
            case GT -> FilterApi.gt(column, value);
            case GT_EQ, STARTS_WITH -> FilterApi.gtEq(column, value);
        };
    }
}
