package io.tarn.client.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarn.client.Json;
import io.tarn.client.Vectors;
import io.tarn.client.model.Column;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.SortKey;
import io.tarn.client.model.Table;
import io.tarn.client.model.Type;
import io.tarn.client.value.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The rules for writing that the server and the Python client have too. See spec/README.md. */
class WriteVectorsTest {
    private static final int LONGEST_BOUND = 256;

    @TestFactory
    Stream<DynamicTest> transformsGiveDuckdbsPartitionValues() throws IOException {
        return Vectors.each(
                "partition_transforms",
                vector -> {
                    Column column = column("x", vector);
                    Object value = value(column, vector.get("value"));
                    for (Map.Entry<String, JsonNode> wanted : vector.get("results").properties()) {
                        Long result = Transforms.of(wanted.getKey(), column.type()).apply(value);
                        assertEquals(
                                wanted.getValue().textValue(),
                                Objects.toString(result, null),
                                wanted.getKey() + " of " + vector);
                    }
                });
    }

    @TestFactory
    Stream<DynamicTest> partitionsGetDuckdbsFolders() throws IOException {
        return Vectors.each(
                "partition_folders",
                vector -> {
                    List<Column> columns = new ArrayList<>();
                    List<Object> row = new ArrayList<>();
                    for (JsonNode given : vector.get("columns")) {
                        Column column = column(given.get("name").asText(), given);
                        columns.add(column.withParts(columns.size(), List.of()));
                        row.add(value(column, given.get("value")));
                    }
                    Partitioner partitioner = new Partitioner(table(columns, vector.get("keys")));
                    String path =
                            partitioner.newPath(
                                    partitioner.partition(
                                            key -> row.get(partitioner.columns().get(key).id())));
                    assertEquals(
                            vector.get("folder").asText(),
                            path.substring(0, path.lastIndexOf('/') + 1));
                });
    }

    @TestFactory
    Stream<DynamicTest> boundsHoldAndAreAtLeastAsTightAsDuckdbs() throws IOException {
        return Vectors.each(
                "string_bounds",
                vector -> {
                    Column column = column("x", vector);
                    byte[] value = (byte[]) value(column, vector.get("value"));
                    Statistics statistics = new Statistics(List.of(column));
                    statistics.add(0, value);
                    JsonNode stats = Json.MAPPER.valueToTree(statistics.toJson().get("\"x\""));
                    byte[] min = (byte[]) value(column, stats.path("min"));
                    byte[] max = (byte[]) value(column, stats.path("max"));

                    assertNotNull(min);
                    assertTrue(min.length <= LONGEST_BOUND);
                    assertTrue(Arrays.compareUnsigned(min, value) <= 0);
                    assertTrue(max == null || max.length <= LONGEST_BOUND);
                    assertTrue(max == null || Arrays.compareUnsigned(value, max) <= 0);
                    assertEquals(value.length <= LONGEST_BOUND, stats.get("exact").asBoolean());
                    if (vector.hasNonNull("max")) {
                        byte[] duckdbMax = (byte[]) value(column, vector.get("max"));
                        assertEquals(vector.get("min"), stats.get("min"));
                        assertTrue(max != null && Arrays.compareUnsigned(max, duckdbMax) <= 0);
                    }
                    if (max != null && column.kind() != Type.Kind.BLOB) {
                        assertEquals(-1, new String(max, UTF_8).indexOf('\ufffd'), "not UTF-8");
                    }
                });
    }

    @TestFactory
    Stream<DynamicTest> partitionKeysAreReadAsDuckdbReadsThem() throws IOException {
        return Vectors.each(
                "partition_keys",
                vector -> {
                    PartitionKey key = KeySyntax.partitionKey(onlyItem(vector));
                    assertTrue(NewTable.find(namedColumn(vector), key.column()).isPresent());
                    assertEquals(vector.get("transform").asText(), key.transform());
                });
    }

    @TestFactory
    Stream<DynamicTest> sortKeysAreReadAsDuckdbReadsThem() throws IOException {
        return Vectors.each(
                "sort_keys",
                vector -> {
                    SortKey key = KeySyntax.sortKey(onlyItem(vector));
                    assertTrue(NewTable.find(namedColumn(vector), key.expression()).isPresent());
                    assertEquals(
                            vector.get("direction").asText(), key.isDescending() ? "DESC" : "ASC");
                    assertEquals(
                            vector.get("null_order").asText(),
                            key.hasNullsFirst() ? "NULLS_FIRST" : "NULLS_LAST");
                });
    }

    @TestFactory
    Stream<DynamicTest> optionsTakeTheFormThatDuckdbStores() throws IOException {
        return Vectors.each(
                "option_values",
                vector -> {
                    String name = vector.get("name").asText();
                    assertEquals(
                            Map.of(name, vector.get("stored").asText()),
                            OptionValues.normalise(Map.of(name, vector.get("text").asText())));
                });
    }

    private static Column column(String name, JsonNode typed) {
        return Column.named(name, Type.parse(typed.get("type").asText()), null);
    }

    private static Object value(Column column, JsonNode text) {
        return Wire.parse(column, text.textValue());
    }

    private static List<Column> namedColumn(JsonNode vector) {
        return List.of(Column.of(1, vector.get("column").asText(), Type.Kind.TIMESTAMP));
    }

    /** A key may hold commas, and must still be one item of a list. */
    private static String onlyItem(JsonNode vector) {
        List<String> items = KeySyntax.split(vector.get("text").asText());
        assertEquals(1, items.size());
        return items.get(0);
    }

    private static Table table(List<Column> columns, JsonNode keys) {
        List<PartitionKey> partitionBy = new ArrayList<>();
        for (PartitionKey key : Vectors.list(keys, PartitionKey.class)) {
            int id = Column.find(columns, key.column()).orElseThrow().id();
            partitionBy.add(new PartitionKey(key.column(), id, key.transform()));
        }
        Map<String, String> options = Map.of("hive_file_pattern", "true");
        return new Table(
                null,
                null,
                null,
                "main",
                "t",
                "main.t",
                "",
                null,
                columns,
                null,
                partitionBy,
                null,
                null,
                options);
    }
}
