package io.tarn.trino.value;

import static io.trino.spi.type.BigintType.BIGINT;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.value.Filter;
import io.tarn.client.value.Filter.Term;
import io.tarn.client.value.Values;
import io.tarn.trino.FieldHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.Ranges;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Turns Trino's predicates into filters that hold for at least the same rows. */
public final class Domains {
    /** More than these become the one range that spans them. */
    private static final int MOST_RANGES = 100;

    private Domains() {}

    public static Filter toFilter(TupleDomain<FieldHandle> predicate) {
        return predicate
                .getDomains()
                .map(
                        domains ->
                                Filter.and(
                                        domains.entrySet().stream()
                                                .map(
                                                        entry ->
                                                                toFilter(
                                                                        entry.getKey().term(),
                                                                        entry.getValue()))
                                                .toList()))
                .orElse(Filter.FALSE);
    }

    private static Filter toFilter(Term term, Domain domain) {
        Filter isNull = new Filter.IsNull(term);
        Filter values =
                domain.getValues().isNone()
                        ? Filter.FALSE
                        : ofValues(term, domain).orElse(new Filter.Not(isNull));
        return domain.isNullAllowed() ? Filter.or(List.of(values, isNull)) : values;
    }

    /** Empty if any value may match. */
    private static Optional<Filter> ofValues(Term term, Domain domain) {
        ValueSet values = domain.getValues();
        if (values.isAll() || !Values.isOrdered(term.leaf().type())) {
            return Optional.empty();
        }
        if (values.isDiscreteSet() && values.getDiscreteSet().size() <= Filter.LONGEST_LIST) {
            List<Object> list =
                    values.getDiscreteSet().stream()
                            .flatMap(value -> constant(term, domain.getType(), value).stream())
                            .toList();
            if (list.size() == values.getDiscreteSet().size()) {
                return Optional.of(new Filter.In(term, list));
            }
        }
        Ranges ranges = values.getRanges();
        List<Range> kept =
                ranges.getRangeCount() > MOST_RANGES
                        ? List.of(ranges.getSpan())
                        : ranges.getOrderedRanges();
        return Optional.of(Filter.or(kept.stream().map(range -> toFilter(term, range)).toList()));
    }

    private static Filter toFilter(Term term, Range range) {
        return Filter.and(
                Stream.concat(
                                bound(
                                        term,
                                        range.getType(),
                                        range.getLowValue(),
                                        range.isLowInclusive()
                                                ? Filter.Operator.GT_EQ
                                                : Filter.Operator.GT),
                                bound(
                                        term,
                                        range.getType(),
                                        range.getHighValue(),
                                        range.isHighInclusive()
                                                ? Filter.Operator.LT_EQ
                                                : Filter.Operator.LT))
                        .toList());
    }

    private static Stream<Filter> bound(
            Term term, Type type, Optional<Object> value, Filter.Operator operator) {
        return value.flatMap(given -> constant(term, type, given)).stream()
                .map(constant -> new Filter.Comparison(term, operator, constant));
    }

    /** Empty if the column cannot hold the value. */
    private static Optional<Object> constant(Term term, Type type, Object value) {
        try {
            return Optional.of(Scalars.toLake(term.leaf(), type, value)).filter(term::accepts);
        } catch (TarnException outOfRange) {
            return Optional.empty();
        }
    }

    /** The domain of a timestamp's microseconds, as a file stores them. */
    public static Domain ofMicros(Column column, Domain domain) {
        if (domain.getValues().isNone()) {
            return Domain.onlyNull(BIGINT);
        }
        Range span = domain.getValues().getRanges().getSpan();
        Function<Object, Long> micros =
                value -> (Long) Scalars.toLake(column, span.getType(), value);
        return Domain.create(
                ValueSet.ofRanges(
                        Range.range(
                                BIGINT,
                                span.getLowValue().map(micros).orElse(Long.MIN_VALUE),
                                true,
                                span.getHighValue().map(micros).orElse(Long.MAX_VALUE),
                                true)),
                domain.isNullAllowed());
    }
}
