package io.tarn.client.value;

import io.tarn.client.Json;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.Type.Kind;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A condition on rows, with DuckDB's meaning. */
public sealed interface Filter extends Serializable {
    Filter TRUE = new Junction(true, List.of());
    Filter FALSE = new Junction(false, List.of());

    /** Tarn limits the size of a filter, and a list longer than this prunes little. */
    int LONGEST_LIST = 10_000;

    /** In the shape of Iceberg's expressions. */
    Object toJson();

    /** True, false, or null for unknown. {@code row} gives the value of a term. */
    Boolean test(Function<Term, Object> row);

    Stream<Term> terms();

    static Filter and(List<Filter> parts) {
        return Junction.of(true, parts);
    }

    static Filter or(List<Filter> parts) {
        return Junction.of(false, parts);
    }

    /** A column, followed by any struct fields below it. */
    record Term(List<Column> path) implements Serializable {
        public static Term of(Column column) {
            return new Term(List.of(column));
        }

        public Column top() {
            return path.get(0);
        }

        public Column leaf() {
            return path.get(path.size() - 1);
        }

        /** Whether a request can compare this term with the value. */
        public boolean accepts(Object value) {
            return value != null
                    && Values.isOrdered(leaf().type())
                    && Values.problem(leaf().type(), value) == null
                    && (leaf().kind() != Kind.VARCHAR || format(value).indexOf(0) < 0);
        }

        /** Finds this term's value in that of its top-level column. */
        public Object within(Object value) {
            for (int i = 1; i < path.size() && value != null; i++) {
                value = ((List<?>) value).get(path.get(i - 1).children().indexOf(path.get(i)));
            }
            return value;
        }

        String format(Object value) {
            return Wire.format(leaf().type(), value);
        }

        @Override
        public String toString() {
            return Names.join(path.stream().map(Column::name).toList());
        }
    }

    /** The constants are the names in JSON. {@code STARTS_WITH} is for text alone. */
    enum Operator {
        EQ("eq"),
        LT("lt"),
        LT_EQ("lt-eq"),
        GT("gt"),
        GT_EQ("gt-eq"),
        STARTS_WITH("starts-with");

        private final String text;

        Operator(String text) {
            this.text = text;
        }
    }

    /** The term must take the value. */
    record Comparison(Term term, Operator operator, Object value) implements Filter {
        @Override
        public Object toJson() {
            return Json.object(
                    "type", operator.text, "term", term.toString(), "value", term.format(value));
        }

        @Override
        public Boolean test(Function<Term, Object> row) {
            Object found = row.apply(term);
            if (found == null) {
                return null;
            }
            int order = Values.compare(found, value);
            return switch (operator) {
                case EQ -> order == 0;
                case LT -> order < 0;
                case LT_EQ -> order <= 0;
                case GT -> order > 0;
                case GT_EQ -> order >= 0;
                case STARTS_WITH ->
                        order == 0
                                || Arrays.mismatch((byte[]) found, (byte[]) value)
                                        == ((byte[]) value).length;
            };
        }

        @Override
        public Stream<Term> terms() {
            return Stream.of(term);
        }
    }

    /** The term must take each of the values, of which there is at least one. */
    record In(Term term, List<Object> values) implements Filter {
        public In {
            values = values.stream().sorted(Values::compare).toList();
        }

        @Override
        public Object toJson() {
            return Json.object(
                    "type",
                    "in",
                    "term",
                    term.toString(),
                    "values",
                    values.stream().map(term::format).toList());
        }

        @Override
        public Boolean test(Function<Term, Object> row) {
            Object found = row.apply(term);
            return found == null
                    ? null
                    : Collections.binarySearch(values, found, Values::compare) >= 0;
        }

        @Override
        public Stream<Term> terms() {
            return Stream.of(term);
        }
    }

    /** Takes a term of any type. */
    record IsNull(Term term) implements Filter {
        @Override
        public Object toJson() {
            return Json.object("type", "is-null", "term", term.toString());
        }

        @Override
        public Boolean test(Function<Term, Object> row) {
            return row.apply(term) == null;
        }

        @Override
        public Stream<Term> terms() {
            return Stream.of(term);
        }
    }

    /** Unknown stays unknown. */
    record Not(Filter child) implements Filter {
        @Override
        public Object toJson() {
            return Json.object("type", "not", "child", child.toJson());
        }

        @Override
        public Boolean test(Function<Term, Object> row) {
            Boolean truth = child.test(row);
            return truth == null ? null : !truth;
        }

        @Override
        public Stream<Term> terms() {
            return child.terms();
        }
    }

    /** AND if {@code all}, and otherwise OR. */
    record Junction(boolean all, List<Filter> parts) implements Filter {
        static Filter of(boolean all, List<Filter> given) {
            List<Filter> parts = new ArrayList<>();
            for (Filter part : given) {
                parts.addAll(
                        part instanceof Junction inner && inner.all == all
                                ? inner.parts
                                : List.of(part));
            }
            return parts.size() == 1 ? parts.get(0) : new Junction(all, parts);
        }

        /** A balanced tree, since JSON may nest only so deep. */
        @Override
        public Object toJson() {
            if (parts.size() <= 1) {
                return parts.isEmpty() ? (Object) all : parts.get(0).toJson();
            }
            int half = parts.size() / 2;
            return Json.object(
                    "type", all ? "and" : "or",
                    "left", new Junction(all, parts.subList(0, half)).toJson(),
                    "right", new Junction(all, parts.subList(half, parts.size())).toJson());
        }

        @Override
        public Boolean test(Function<Term, Object> row) {
            Boolean result = all;
            for (Filter part : parts) {
                Boolean truth = part.test(row);
                if (truth == null) {
                    result = null;
                } else if (truth != all) {
                    return truth;
                }
            }
            return result;
        }

        @Override
        public Stream<Term> terms() {
            return parts.stream().flatMap(Filter::terms);
        }
    }
}
