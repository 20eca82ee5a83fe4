package io.tarn.trino;

import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Filter.Term;
import io.trino.spi.connector.ColumnHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A column, followed by any struct fields below it. Hidden columns have negative ids. */
public record FieldHandle(List<Column> path) implements ColumnHandle {
    public static final Column ROW_ID = Column.of(-1, "$row_id", Kind.INT64);
    public static final Column PATH = Column.of(-2, "$path", Kind.VARCHAR);
    public static final Column FILE_ID = Column.of(-3, "$file_id", Kind.INT64);
    public static final Column POSITION = Column.of(-4, "$position", Kind.INT64);

    /** A row's file, position and row id, which a statement needs in order to change it. */
    public static final Column ROW_LOCATION =
            Column.of(-5, "$place", Kind.STRUCT).withParts(-5, List.of(FILE_ID, POSITION, ROW_ID));

    static final List<Column> HIDDEN = List.of(ROW_ID, PATH, FILE_ID, POSITION);

    public static FieldHandle of(Column column) {
        return new FieldHandle(List.of(column));
    }

    public Column top() {
        return path.getFirst();
    }

    public Column leaf() {
        return path.getLast();
    }

    public boolean isHidden() {
        return top().id() < 0;
    }

    public Term term() {
        return new Term(path);
    }

    FieldHandle below(List<Integer> indices) {
        List<Column> longer = new ArrayList<>(path);
        indices.forEach(index -> longer.add(longer.getLast().child(index)));
        return new FieldHandle(longer);
    }

    @Override
    public String toString() {
        return path.stream().map(Column::name).collect(Collectors.joining("."));
    }
}
