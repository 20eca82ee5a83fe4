package io.tarn.client.model;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.tarn.client.model.Type.Kind;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A column, or a part of a nested one. Its id is its Parquet field id. Defaults are in wire form.
 */
public record Column(
        int id,
        String name,
        Type type,
        boolean nullable,
        @JsonProperty("default") Object defaultValue,
        boolean defaultIsExpression,
        Object initialDefault,
        String comment,
        List<Column> children)
        implements Serializable {

    /**
     * The hidden field in which a file keeps the ids that its rows had before an update or a
     * compaction.
     */
    public static final Column ROW_ID = of(2147483540, "_ducklake_internal_row_id", Kind.INT64);

    /** The hidden field in which a file keeps the snapshot that added each row. */
    public static final Column SNAPSHOT =
            of(2147483539, "_ducklake_internal_snapshot_id", Kind.INT64);

    public Column {
        children = Objects.requireNonNullElse(children, List.of());
    }

    public static Column of(int id, String name, Kind kind) {
        return new Column(id, name, Type.of(kind), true, null, false, null, null, null);
    }

    /** A column of a table that is yet to be made. */
    public static Column named(String name, Type type, List<Column> children) {
        return new Column(0, name, type, true, null, false, null, null, children);
    }

    public static Optional<Column> find(List<Column> columns, String name) {
        return columns.stream().filter(column -> Names.same(column.name, name)).findFirst();
    }

    public static List<Integer> ids(List<Column> columns) {
        return columns.stream().map(Column::id).toList();
    }

    public Kind kind() {
        return type.kind();
    }

    public Column child(int index) {
        return children.get(index);
    }

    /** Whether this column or any part of it is of the kind. */
    public boolean holds(Kind wanted) {
        return kind() == wanted || children.stream().anyMatch(child -> child.holds(wanted));
    }

    public Column withParts(int newId, List<Column> parts) {
        return new Column(
                newId,
                name,
                type,
                nullable,
                defaultValue,
                defaultIsExpression,
                initialDefault,
                comment,
                parts);
    }

    public Column withDetails(boolean isNullable, Object literalDefault, String newComment) {
        return new Column(
                id, name, type, isNullable, literalDefault, false, null, newComment, children);
    }
}
