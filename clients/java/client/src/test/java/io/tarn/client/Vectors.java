package io.tarn.client;

import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs the test vectors in the repository's folder spec/, which the server and Python run too. */
public final class Vectors {
    /** Maven runs the tests in the module's folder. */
    private static final Path FOLDER = Path.of("../../../spec");

    private Vectors() {}

    /** One test for each case of the file. */
    public static Stream<DynamicTest> each(String name, ThrowingConsumer<JsonNode> check)
            throws IOException {
        return each(name, vector -> true, check);
    }

    /** One test for each case that applies to this client. */
    public static Stream<DynamicTest> each(
            String name, Predicate<JsonNode> applies, ThrowingConsumer<JsonNode> check)
            throws IOException {
        JsonNode all = Json.MAPPER.readTree(FOLDER.resolve(name + ".json").toFile());
        List<JsonNode> cases = all.valueStream().filter(applies).toList();
        assertFalse(cases.isEmpty());
        return DynamicTest.stream(cases.iterator(), JsonNode::toString, check);
    }

    /** The items of an array, which the vectors give in the form that the API has for them. */
    public static <T> List<T> list(JsonNode array, Class<T> type) {
        return array.valueStream().map(item -> Json.MAPPER.convertValue(item, type)).toList();
    }
}
