package io.tarn.client.model;

import java.io.Serializable;

/**
 * {@code column} is spelled as in SQL. The transform is {@code identity}, {@code year}, {@code
 * bucket(4)} or the like.
 */
public record PartitionKey(String column, int columnId, String transform) implements Serializable {
    public static final String IDENTITY = "identity";

    public boolean isIdentity() {
        return transform.equals(IDENTITY);
    }

    /** The number of buckets, or 0 for any other transform. */
    public int buckets() {
        return transform.startsWith("bucket(")
                ? Integer.parseInt(transform.replaceAll("\\D", ""))
                : 0;
    }

    /** As {@code set_partitioning} takes it. */
    @Override
    public String toString() {
        if (buckets() > 0) {
            return "bucket(" + buckets() + ", " + column + ")";
        }
        return isIdentity() ? column : transform + "(" + column + ")";
    }
}
