package io.tarn.trino.value;

import io.tarn.client.model.Column;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;

/**
 * Moves one type's values between Trino's blocks and Java objects. A nested value is a list, as in
 * the client library.
 */
public final class Codec {
    private final Type type;
    private final List<Codec> parts;
    private final UnaryOperator<Object> fromNative;
    private final UnaryOperator<Object> toNative;

    private Codec(
            Type type,
            List<Codec> parts,
            UnaryOperator<Object> fromNative,
            UnaryOperator<Object> toNative) {
        this.type = type;
        this.parts = parts;
        this.fromNative = fromNative;
        this.toNative = toNative;
    }

    /** For the column's values in the client library, and the type that Trino's users see. */
    public static Codec of(Column column) {
        Type type = TrinoTypes.toTrino(column);
        return new Codec(
                type,
                column.children().stream().map(Codec::of).toList(),
                value -> Scalars.toLake(column, type, value),
                value -> Scalars.toTrino(column, type, value));
    }

    public static Codec scalar(
            Type type, UnaryOperator<Object> fromNative, UnaryOperator<Object> toNative) {
        return new Codec(type, List.of(), fromNative, toNative);
    }

    public static Codec list(Codec element) {
        return nested(new ArrayType(element.type), List.of(element));
    }

    public static Codec map(Codec key, Codec value) {
        return nested(new MapType(key.type, value.type, TrinoTypes.OPERATORS), List.of(key, value));
    }

    public static Codec struct(List<Codec> fields) {
        return nested(RowType.anonymous(fields.stream().map(Codec::type).toList()), fields);
    }

    private static Codec nested(Type type, List<Codec> parts) {
        return new Codec(type, parts, null, null);
    }

    /** Reads a value as this does, and then converts it. */
    public Codec then(UnaryOperator<Object> convert) {
        return scalar(type, value -> convert.apply(fromNative(value)), null);
    }

    public Type type() {
        return type;
    }

    public Object read(Block block, int position) {
        return block.isNull(position)
                ? null
                : fromNative(TypeUtils.readNativeValue(type, block, position));
    }

    private Object fromNative(Object value) {
        if (parts.isEmpty()) {
            return fromNative.apply(value);
        }
        return switch (value) {
            case SqlRow row ->
                    items(
                            parts.size(),
                            i -> parts.get(i).read(row.getRawFieldBlock(i), row.getRawIndex()));
            case SqlMap map ->
                    items(
                            map.getSize(),
                            i ->
                                    Arrays.asList(
                                            parts.get(0)
                                                    .read(
                                                            map.getRawKeyBlock(),
                                                            map.getRawOffset() + i),
                                            parts.get(1)
                                                    .read(
                                                            map.getRawValueBlock(),
                                                            map.getRawOffset() + i)));
            default ->
                    items(
                            ((Block) value).getPositionCount(),
                            i -> parts.getFirst().read((Block) value, i));
        };
    }

    private static List<Object> items(int count, IntFunction<Object> item) {
        Object[] items = new Object[count];
        Arrays.setAll(items, item);
        return Arrays.asList(items);
    }

    public void write(BlockBuilder builder, Object value) {
        if (value == null) {
            builder.appendNull();
        } else if (parts.isEmpty()) {
            TypeUtils.writeNativeValue(type, builder, toNative.apply(value));
        } else {
            writeParts(builder, (List<?>) value);
        }
    }

    private void writeParts(BlockBuilder builder, List<?> items) {
        switch (builder) {
            case RowBlockBuilder row -> row.buildEntry(fields -> writeFields(fields, items));
            case MapBlockBuilder map ->
                    map.buildEntry(
                            (keys, values) ->
                                    items.forEach(
                                            entry ->
                                                    writeFields(
                                                            List.of(keys, values),
                                                            (List<?>) entry)));
            default ->
                    ((ArrayBlockBuilder) builder)
                            .buildEntry(
                                    elements ->
                                            items.forEach(
                                                    item ->
                                                            parts.getFirst()
                                                                    .write(elements, item)));
        }
    }

    private void writeFields(List<BlockBuilder> builders, List<?> fields) {
        for (int i = 0; i < parts.size(); i++) {
            parts.get(i).write(builders.get(i), fields.get(i));
        }
    }

    public Block block(int rows, IntFunction<Object> value) {
        BlockBuilder builder = type.createBlockBuilder(null, rows);
        for (int row = 0; row < rows; row++) {
            write(builder, value.apply(row));
        }
        return builder.build();
    }
}
