package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.spark.value.SparkTypes;
import java.util.List;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.types.DataType;

/**
 * The hidden columns that say where a row is. Their ids are negative, and DuckLake reserves their
 * prefix.
 */
public record HiddenColumn(Column column, boolean isNullable, String comment)
        implements MetadataColumn {
    public static final Column ROW_ID = Column.of(-1, "_ducklake_row_id", Kind.INT64);
    public static final Column FILE = Column.of(-2, "_ducklake_file", Kind.VARCHAR);
    public static final Column FILE_ID = Column.of(-3, "_ducklake_file_id", Kind.INT64);
    public static final Column POSITION = Column.of(-4, "_ducklake_position", Kind.INT64);

    /** The snapshot that added a row. It is known only for the source files of a merge. */
    public static final Column BEGIN = Column.of(-5, "_ducklake_begin", Kind.INT64);

    static final List<Column> VISIBLE = List.of(ROW_ID, FILE, FILE_ID, POSITION);

    public static MetadataColumn[] columns() {
        return new MetadataColumn[] {
            new HiddenColumn(ROW_ID, true, "The row's id, which updates and compaction keep"),
            new HiddenColumn(FILE, true, "The path of the row's file; NULL if the row is inlined"),
            new HiddenColumn(FILE_ID, false, "The id of the row's file; -1 if the row is inlined"),
            new HiddenColumn(
                    POSITION, false, "The row's position in its file; its id if it is inlined")
        };
    }

    static boolean isHidden(Column column) {
        return column.id() < 0;
    }

    @Override
    public String name() {
        return column.name();
    }

    @Override
    public DataType dataType() {
        return SparkTypes.toSpark(column);
    }
}
