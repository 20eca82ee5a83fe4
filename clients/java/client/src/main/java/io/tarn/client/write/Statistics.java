package io.tarn.client.write;

import io.tarn.client.Json;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The bounds and counts of one file's columns, gathered from the values as they are written. */
public final class Statistics {
    /** The catalog keeps this many bytes of a text or blob bound, so more need not be sent. */
    private static final int LONGEST_BOUND = 256;

    private final List<Node> columns;

    public Statistics(List<Column> columns) {
        this.columns = columns.stream().map(Node::new).toList();
    }

    /** May keep the value, which must not change afterwards. */
    public void add(int column, Object value) {
        columns.get(column).add(value);
    }

    /** As {@code append_files} takes them. */
    public Map<String, Object> toJson() {
        Map<String, Object> leaves = new LinkedHashMap<>();
        columns.forEach(node -> node.describe("", leaves));
        return leaves;
    }

    private static final class Node {
        private final Column column;
        private final List<Node> children;
        private final boolean isBounded;
        private long nulls;
        private long values;
        private boolean hasNan;
        private Object min;
        private Object max;

        Node(Column column) {
            this.column = column;
            this.children = column.children().stream().map(Node::new).toList();
            // DuckDB rounds 128-bit integers when it rewrites a file.
            this.isBounded =
                    (Values.isOrdered(column.type()) || column.kind() == Kind.JSON)
                            && column.kind() != Kind.INT128
                            && column.kind() != Kind.UINT128;
        }

        void add(Object value) {
            if (!children.isEmpty()) {
                addParts((List<?>) value);
            } else if (value == null) {
                nulls++;
            } else {
                values++;
                if (column.type().isFloat() && Double.isNaN(((Number) value).doubleValue())) {
                    hasNan = true;
                } else if (isBounded) {
                    min = min == null || Values.compare(value, min) < 0 ? value : min;
                    max = max == null || Values.compare(value, max) > 0 ? value : max;
                }
            }
        }

        /** DuckDB counts a NULL or empty list as one NULL of each leaf below it. */
        private void addParts(List<?> parts) {
            if (parts == null || parts.isEmpty()) {
                children.forEach(child -> child.add(null));
            } else if (column.kind() == Kind.LIST) {
                parts.forEach(children.get(0)::add);
            } else if (column.kind() == Kind.MAP) {
                parts.forEach(entry -> addFields((List<?>) entry));
            } else {
                addFields(parts);
            }
        }

        private void addFields(List<?> fields) {
            for (int i = 0; i < children.size(); i++) {
                children.get(i).add(fields.get(i));
            }
        }

        void describe(String prefix, Map<String, Object> leaves) {
            String path = prefix + Names.quote(column.name());
            children.forEach(child -> child.describe(path + ".", leaves));
            if (!children.isEmpty() || column.kind() == Kind.VARIANT) {
                return;
            }
            Map<String, Object> leaf =
                    Json.object(
                            "null_count",
                            nulls,
                            "value_count",
                            values,
                            "contains_nan",
                            column.type().isFloat() ? hasNan : null);
            if (min != null) {
                Object low = isTooLong(min) ? prefix((byte[]) min) : min;
                Object high = isTooLong(max) ? increment(prefix((byte[]) max)) : max;
                leaf.putAll(
                        Json.object(
                                "min",
                                Wire.format(column.type(), low),
                                "max",
                                Wire.format(column.type(), high),
                                "exact",
                                low == min && high == max));
            }
            leaves.put(path, leaf);
        }

        private static boolean isTooLong(Object bound) {
            return bound instanceof byte[] bytes && bytes.length > LONGEST_BOUND;
        }

        private byte[] prefix(byte[] bound) {
            return Arrays.copyOf(bound, characterStart(bound, LONGEST_BOUND));
        }

        /**
         * A value above all that start with {@code prefix}, or null if none is as short. It raises
         * the last byte that can be raised, such that text stays UTF-8, and drops those after it.
         */
        private byte[] increment(byte[] prefix) {
            for (int end = prefix.length; end > 0; end = characterStart(prefix, end - 1)) {
                int last = Byte.toUnsignedInt(prefix[end - 1]);
                if (column.kind() == Kind.BLOB ? last != 0xFF : last != 0x7F && last != 0xBF) {
                    byte[] above = Arrays.copyOf(prefix, end);
                    above[end - 1]++;
                    return above;
                }
            }
            return null;
        }

        /** Where the character that holds this byte starts. In a blob, each byte is one. */
        private int characterStart(byte[] bytes, int index) {
            while (column.kind() != Kind.BLOB && index > 0 && (bytes[index] & 0xC0) == 0x80) {
                index--;
            }
            return index;
        }
    }
}
