package io.tarn.client.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarn.client.Json;
import io.tarn.client.TarnException;
import io.tarn.client.Vectors;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Mapping;
import io.tarn.client.value.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The rules for Parquet files that the server and the Python client have too. See spec/README.md.
 */
class ParquetVectorsTest {
    @TestFactory
    Stream<DynamicTest> columnsAreWrittenInDuckdbsParquetTypes() throws IOException {
        return Vectors.each(
                "parquet_types",
                vector -> Vectors.list(vector.get("writers"), String.class).contains("clients"),
                vector -> {
                    Column column = Json.MAPPER.convertValue(vector.get("column"), Column.class);
                    List<Map<String, Object>> leaves =
                            Encoders.schema(List.of(column)).getColumns().stream()
                                    .map(ParquetVectorsTest::describe)
                                    .toList();
                    assertEquals(vector.get("leaves"), Json.MAPPER.valueToTree(leaves));
                });
    }

    @TestFactory
    Stream<DynamicTest> columnsAreReadFromTheFieldsThatDuckdbReads() throws IOException {
        return Vectors.each(
                "field_matching",
                vector -> {
                    List<Column> columns = Vectors.list(vector.get("columns"), Column.class);
                    if (vector.path("refused").asBoolean()) {
                        assertThrows(TarnException.class, () -> readRow(vector, columns));
                        return;
                    }
                    List<Object> row = Vectors.list(vector.get("row"), Object.class);
                    List<Object> expected = new ArrayList<>();
                    for (int i = 0; i < columns.size(); i++) {
                        expected.add(Wire.parse(columns.get(i), row.get(i)));
                    }
                    assertEquals(readable(expected), readable(readRow(vector, columns)));
                });
    }

    private static Map<String, Object> describe(ColumnDescriptor leaf) {
        PrimitiveType type = leaf.getPrimitiveType();
        String physical =
                switch (type.getPrimitiveTypeName()) {
                    case BINARY -> "BYTE_ARRAY";
                    case FIXED_LEN_BYTE_ARRAY ->
                            "FIXED_LEN_BYTE_ARRAY(" + type.getTypeLength() + ")";
                    default -> type.getPrimitiveTypeName().name();
                };
        return Json.object(
                "path", String.join(".", leaf.getPath()),
                "id", type.getId().intValue(),
                "repetition", type.getRepetition().name(),
                "physical", physical,
                "annotation", Json.orNull(Objects.toString(type.getLogicalTypeAnnotation(), null)));
    }

    private static List<Object> readRow(JsonNode vector, List<Column> columns) {
        Map<String, Object> planned =
                Json.object(
                        "mapping_id",
                        vector.has("mapping") ? 1 : null,
                        "path_values",
                        vector.get("path_values"));
        FieldMatcher matcher =
                new FieldMatcher(
                        Json.MAPPER.convertValue(planned, DataFile.class),
                        new MessageType("file", fields(vector.get("fields"))),
                        1,
                        List.of(
                                new Mapping(
                                        1,
                                        Vectors.list(vector.path("mapping"), Mapping.Field.class))),
                        Column.ids(columns),
                        (field, type) -> false);
        List<Object> row = new ArrayList<>();
        for (Column column : columns) {
            ColumnSource source = matcher.source(column);
            row.add(
                    source.isConstant()
                            ? source.constant()
                            : source.convert().apply(rawValue(source.stored(), "")));
        }
        return row;
    }

    private static List<Type> fields(JsonNode described) {
        return described.valueStream().map(ParquetVectorsTest::field).toList();
    }

    private static Type field(JsonNode described) {
        String name = described.get("name").asText();
        Type[] parts = fields(described.path("children")).toArray(Type[]::new);
        Type field =
                switch (described.get("type").asText()) {
                    case "struct" -> Types.optionalGroup().addFields(parts).named(name);
                    case "list" ->
                            Types.optionalGroup()
                                    .as(listType())
                                    .addField(Types.repeatedGroup().addFields(parts).named("list"))
                                    .named(name);
                    case "map" ->
                            Types.optionalGroup()
                                    .as(mapType())
                                    .addField(
                                            Types.repeatedGroup()
                                                    .addFields(parts)
                                                    .named("key_value"))
                                    .named(name);
                    default -> Types.optional(BINARY).as(stringType()).named(name);
                };
        return described.hasNonNull("id") ? field.withId(described.get("id").asInt()) : field;
    }

    /** What a reader finds in the vector's file: each text is the path of its field. */
    private static Object rawValue(ParquetField field, String prefix) {
        String path = prefix + field.name();
        List<Object> parts =
                field.children().stream().map(child -> rawValue(child, path + ".")).toList();
        return switch (field.shape()) {
            case PRIMITIVE -> path.getBytes(UTF_8);
            case MAP -> List.of(parts);
            default -> parts;
        };
    }

    /** Turns texts into strings, which unlike arrays are equal by their contents. */
    private static Object readable(Object value) {
        if (value instanceof List<?> parts) {
            return parts.stream().map(ParquetVectorsTest::readable).toList();
        }
        return value == null ? null : new String((byte[]) value, UTF_8);
    }
}
