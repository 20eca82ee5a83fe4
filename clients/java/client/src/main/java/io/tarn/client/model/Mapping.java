package io.tarn.client.model;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/** A name mapping: the column that each field belongs to, in files that have no field ids. */
public record Mapping(long id, List<Field> fields) implements Serializable {
    /** A field by its name in the file. */
    public record Field(String name, int columnId, boolean isPartition, List<Field> children)
            implements Serializable {
        public Field {
            children = Objects.requireNonNullElse(children, List.of());
        }
    }
}
