package io.tarn.client.parquet;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Mapping;
import io.tarn.client.model.Names;
import io.tarn.client.model.Type;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.parquet.ParquetField.Shape;
import io.tarn.client.value.Wire;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type.Repetition;

/**
 * Matches one file's fields to columns: by its mapping if it has one, else by field id, else by
 * position, as DuckDB does.
 */
public final class FieldMatcher {
    private final DataFile file;
    private final List<ParquetField> fields;
    private final List<Mapping.Field> mapping;
    private final List<Integer> columnOrder;
    private final BiPredicate<ParquetField, Type> isNative;

    /**
     * {@code isNative} says whether the engine's reader gives a field's values as a column's type
     * needs them. {@code columnOrder} has the ids of all the table's top-level columns.
     */
    public FieldMatcher(
            DataFile file,
            MessageType schema,
            long rows,
            List<Mapping> mappings,
            List<Integer> columnOrder,
            BiPredicate<ParquetField, Type> isNative) {
        if (file.recordCount() != null && file.recordCount() != rows) {
            throw unreadable(
                    "it has " + rows + " rows, but the catalog says " + file.recordCount());
        }
        this.file = file;
        this.fields = schema.getFields().stream().map(ParquetField::of).toList();
        this.columnOrder = columnOrder;
        this.isNative = isNative;
        this.mapping =
                file.mappingId() == null
                        ? null
                        : mappings.stream()
                                .filter(known -> known.id() == file.mappingId())
                                .findFirst()
                                .orElseThrow(
                                        () ->
                                                unreadable(
                                                        "the plan lacks its name mapping "
                                                                + file.mappingId()))
                                .fields();
    }

    /** Refuses an encrypted file, which neither engine can open. */
    public static void checkUnencrypted(DataFile file) {
        if (file.encryptionKey() != null) {
            throw TarnException.unsupported(
                    "it is encrypted, and only DuckDB can decrypt a lake's files");
        }
    }

    public ColumnSource source(Column column) {
        ParquetField field = locate(column, fields, mapping);
        if (field == null) {
            return constant(column);
        }
        ParquetField direct = direct(column, field, inside(column, mapping));
        return direct != null
                ? new ColumnSource(column, direct, null)
                : converted(column, field, inside(column, mapping));
    }

    /**
     * The field in which the file keeps {@link Column#ROW_ID} or {@link Column#SNAPSHOT}, if it
     * does.
     */
    public Optional<ParquetField> internal(Column column) {
        return fields.stream()
                .filter(field -> field.name().equals(column.name()))
                .findFirst()
                .map(ParquetField::bare);
    }

    /** For a file that must have {@link Column#SNAPSHOT}. */
    public ParquetField snapshots() {
        return internal(Column.SNAPSHOT)
                .orElseThrow(
                        () ->
                                unreadable(
                                        "it holds rows of several snapshots, but no "
                                                + Column.SNAPSHOT.name()
                                                + " to tell which"));
    }

    private ColumnSource constant(Column column) {
        Object wire =
                pathValue(column).isPresent()
                        ? pathValue(column).get().value()
                        : column.initialDefault();
        Object value = Wire.parse(column, wire);
        return new ColumnSource(column, null, raw -> value);
    }

    private Optional<DataFile.PathValue> pathValue(Column column) {
        return file.pathValues().stream()
                .filter(entry -> entry.columnId() == column.id())
                .findFirst();
    }

    private ParquetField locate(
            Column column, List<ParquetField> among, List<Mapping.Field> entries) {
        if (pathValue(column).isPresent() || column.kind() == Kind.NULL) {
            return null;
        }
        if (entries != null) {
            Optional<Mapping.Field> entry = entry(column, entries);
            if (entry.isPresent() && entry.get().isPartition()) {
                throw unreadable(
                        "the plan lacks the value that the path gives column " + column.name());
            }
            return entry.map(found -> byName(found.name(), among)).orElse(null);
        }
        if (among.stream().allMatch(field -> field.field().getId() != null)) {
            return among.stream()
                    .filter(field -> field.field().getId().intValue() == column.id())
                    .findFirst()
                    .orElse(null);
        }
        if (among != fields) {
            throw unidentified("a struct's fields have no ids");
        }
        return byPosition(column);
    }

    /**
     * DuckDB reads a file without ids or a mapping by position. This refuses one in which that
     * would give another column's values, or NULLs inside a nested column.
     */
    private ParquetField byPosition(Column column) {
        int position = columnOrder.indexOf(column.id());
        ParquetField field = position < fields.size() ? fields.get(position) : null;
        if ((field == null || !Names.same(field.name(), column.name()))
                && byName(column.name(), fields) != null) {
            throw unidentified(
                    "it has no field ids, and has column "
                            + column.name()
                            + " at another position than the table");
        }
        if (field != null && column.type().isNested()) {
            throw unidentified(
                    "it has no field ids, which the nested column " + column.name() + " needs");
        }
        return field;
    }

    private static TarnException unidentified(String problem) {
        return unreadable(problem + " (drop the file, and register it with import_files)");
    }

    private static ParquetField byName(String name, List<ParquetField> among) {
        return among.stream()
                .filter(field -> field.name().equals(name))
                .findFirst()
                .or(
                        () ->
                                among.stream()
                                        .filter(field -> Names.same(field.name(), name))
                                        .findFirst())
                .orElse(null);
    }

    private static Optional<Mapping.Field> entry(Column column, List<Mapping.Field> entries) {
        return entries.stream().filter(entry -> entry.columnId() == column.id()).findFirst();
    }

    private static List<Mapping.Field> inside(Column column, List<Mapping.Field> entries) {
        return entries == null
                ? null
                : entry(column, entries).map(Mapping.Field::children).orElse(List.of());
    }

    /**
     * Elements, keys and values are found by position, since writers have named them in many ways.
     */
    private ParquetField part(
            Column column, int index, ParquetField field, List<Mapping.Field> entries) {
        return field.shape() == Shape.STRUCT
                ? locate(column.child(index), field.children(), entries)
                : field.child(index);
    }

    /**
     * The field, if the engine's own reader gives its values as the column needs them, and
     * otherwise null.
     */
    private ParquetField direct(Column column, ParquetField field, List<Mapping.Field> entries) {
        if (!column.type().isNested()) {
            if (column.kind() == Kind.VARIANT) {
                return field.shape() == Shape.STRUCT
                                && isNative.test(asVariant(field), column.type())
                        ? asVariant(field)
                        : null;
            }
            return field.shape() == Shape.PRIMITIVE && isNative.test(field, column.type())
                    ? field
                    : null;
        }
        if (!hasShape(column, field)
                || (field.shape() == Shape.STRUCT
                        && column.children().size() < fewestFields(field))) {
            return null;
        }
        List<ParquetField> parts = new ArrayList<>();
        for (int i = 0; i < column.children().size(); i++) {
            ParquetField part = part(column, i, field, entries);
            parts.add(
                    part == null
                            ? null
                            : direct(column.child(i), part, inside(column.child(i), entries)));
        }
        return parts.contains(null) ? null : field.with(parts);
    }

    private ColumnSource converted(Column column, ParquetField field, List<Mapping.Field> entries) {
        if (field.shape() == Shape.PRIMITIVE
                && ParquetTypes.of(field.primitive()).kind() == Kind.NULL) {
            return new ColumnSource(column, field.bare(), raw -> null);
        }
        if (column.kind() == Kind.VARIANT && field.shape() == Shape.STRUCT) {
            return new ColumnSource(column, asVariant(field), raw -> raw);
        }
        if (!column.type().isNested() && field.shape() == Shape.PRIMITIVE) {
            return new ColumnSource(
                    column, field.bare(), unlessNull(Decoders.of(field.primitive(), column)));
        }
        if (!hasShape(column, field)) {
            throw unreadable(
                    "column "
                            + column.name()
                            + " is "
                            + column.type()
                            + ", and field "
                            + field.name()
                            + " is not");
        }
        List<ColumnSource> parts = new ArrayList<>();
        for (int i = 0; i < column.children().size(); i++) {
            Column child = column.child(i);
            ParquetField part = part(column, i, field, entries);
            parts.add(
                    part == null
                            ? constant(child)
                            : converted(child, part, inside(child, entries)));
        }
        List<ParquetField> read =
                new ArrayList<>(
                        parts.stream()
                                .filter(part -> !part.isConstant())
                                .map(ColumnSource::stored)
                                .toList());
        for (ParquetField other :
                field.shape() == Shape.STRUCT ? field.children() : List.<ParquetField>of()) {
            if (read.size() < fewestFields(field)
                    && read.stream().noneMatch(known -> known.name().equals(other.name()))) {
                read.add(other.bare());
            }
        }
        return new ColumnSource(
                column,
                field.with(read),
                unlessNull(raw -> assemble(field.shape(), parts, (List<?>) raw)));
    }

    /**
     * How many of a struct's fields must be read. It takes one to learn whether the struct is NULL.
     * A repeated group needs two, since with one it would look like the wrapper of a list's
     * element.
     */
    private static int fewestFields(ParquetField struct) {
        return Math.min(
                struct.children().size(), struct.field().isRepetition(Repetition.REPEATED) ? 2 : 1);
    }

    private static boolean hasShape(Column column, ParquetField field) {
        return switch (field.shape()) {
            case STRUCT -> column.kind() == Kind.STRUCT;
            case LIST -> column.kind() == Kind.LIST;
            case MAP -> column.kind() == Kind.MAP && field.children().size() == 2;
            case PRIMITIVE, VARIANT -> false;
        };
    }

    private static ParquetField asVariant(ParquetField group) {
        return new ParquetField(group.field(), Shape.VARIANT, group.children());
    }

    private static List<Object> assemble(Shape shape, List<ColumnSource> parts, List<?> raw) {
        List<Object> values = new ArrayList<>();
        if (shape == Shape.STRUCT) {
            int next = 0;
            for (ColumnSource part : parts) {
                values.add(
                        part.isConstant()
                                ? part.constant()
                                : part.convert().apply(raw.get(next++)));
            }
        } else if (shape == Shape.LIST) {
            raw.forEach(item -> values.add(parts.get(0).convert().apply(item)));
        } else {
            for (Object entry : raw) {
                List<?> pair = (List<?>) entry;
                values.add(
                        Arrays.asList(
                                parts.get(0).convert().apply(pair.get(0)),
                                parts.get(1).convert().apply(pair.get(1))));
            }
        }
        return values;
    }

    private static UnaryOperator<Object> unlessNull(UnaryOperator<Object> convert) {
        return raw -> raw == null ? null : convert.apply(raw);
    }

    private static TarnException unreadable(String problem) {
        return new TarnException(TarnException.UNREADABLE, problem);
    }
}
