package io.tarn.client.parquet;

import io.tarn.client.TarnException;
import java.util.List;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/**
 * A field of a Parquet file, without the groups that wrap the parts of lists and maps.
 *
 * <p>Its <em>raw</em> values are {@code Boolean}, {@code Integer}, {@code Long}, {@code Float},
 * {@code Double} or {@code byte[]} by the physical type, microseconds for INT96, and nested in
 * lists as other values are.
 */
public record ParquetField(Type field, Shape shape, List<ParquetField> children) {
    /** A variant is a group whose parts are left to the engine. */
    public enum Shape {
        PRIMITIVE,
        STRUCT,
        LIST,
        MAP,
        VARIANT
    }

    public static ParquetField of(Type field) {
        ParquetField single = ofOne(field);
        return field.isRepetition(Type.Repetition.REPEATED)
                ? new ParquetField(field, Shape.LIST, List.of(single))
                : single;
    }

    private static ParquetField ofOne(Type field) {
        if (field.isPrimitive()) {
            return new ParquetField(field, Shape.PRIMITIVE, List.of());
        }
        GroupType group = field.asGroupType();
        LogicalTypeAnnotation annotation = group.getLogicalTypeAnnotation();
        if (annotation instanceof ListLogicalTypeAnnotation) {
            Type repeated = repeatedPart(group);
            return new ParquetField(
                    field,
                    Shape.LIST,
                    List.of(
                            isElement(repeated, group)
                                    ? ofOne(repeated)
                                    : of(repeated.asGroupType().getType(0))));
        }
        boolean isMap =
                annotation instanceof MapLogicalTypeAnnotation
                        || annotation instanceof MapKeyValueTypeAnnotation;
        List<Type> parts = (isMap ? repeatedPart(group).asGroupType() : group).getFields();
        return new ParquetField(
                field,
                isMap ? Shape.MAP : Shape.STRUCT,
                parts.stream().map(ParquetField::of).toList());
    }

    private static Type repeatedPart(GroupType group) {
        if (group.getFieldCount() != 1
                || !group.getType(0).isRepetition(Type.Repetition.REPEATED)) {
            throw new TarnException(
                    TarnException.UNREADABLE,
                    "field " + group.getName() + " is a malformed list or map");
        }
        return group.getType(0);
    }

    /** Before Parquet fixed the layout of lists, the repeated field could be the element itself. */
    private static boolean isElement(Type repeated, GroupType list) {
        return repeated.isPrimitive()
                || repeated.asGroupType().getFieldCount() > 1
                || repeated.getName().equals("array")
                || repeated.getName().equals(list.getName() + "_tuple");
    }

    public String name() {
        return field.getName();
    }

    public PrimitiveType primitive() {
        return field.asPrimitiveType();
    }

    public ParquetField child(int index) {
        return children.get(index);
    }

    /**
     * Whether this is a repeated field without a group around it, and so both a list and its
     * element.
     */
    public boolean isBareList() {
        return shape == Shape.LIST && child(0).field == field;
    }

    /** The names that lie between this nested field's parent and its children. */
    public List<String> stepsToChildren() {
        if (isBareList()) {
            return List.of();
        }
        Type first = field.asGroupType().getType(0);
        return first == child(0).field ? List.of(name()) : List.of(name(), first.getName());
    }

    /** This nested field, with other children. */
    ParquetField with(List<ParquetField> parts) {
        List<Type> fields = parts.stream().map(ParquetField::field).toList();
        if (isBareList()) {
            return new ParquetField(fields.get(0), shape, parts);
        }
        GroupType group = field.asGroupType();
        if (shape == Shape.STRUCT || shape == Shape.VARIANT || child(0).field == group.getType(0)) {
            return new ParquetField(group.withNewFields(fields), shape, parts);
        }
        return new ParquetField(
                group.withNewFields(group.getType(0).asGroupType().withNewFields(fields)),
                shape,
                parts);
    }

    /** Without the annotations of its primitives, so that an engine gives their raw values. */
    public ParquetField bare() {
        if (shape != Shape.PRIMITIVE) {
            return with(children.stream().map(ParquetField::bare).toList());
        }
        PrimitiveType type = primitive();
        return new ParquetField(
                Types.primitive(type.getPrimitiveTypeName(), type.getRepetition())
                        .length(type.getTypeLength())
                        .named(name()),
                shape,
                children);
    }
}
