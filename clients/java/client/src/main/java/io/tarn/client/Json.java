package io.tarn.client;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads and builds the JSON documents of Tarn's API. */
public final class Json {
    /**
     * Reads any member of type {@code Object} in wire form, which keeps each scalar as text. See
     * {@link WireReader}.
     */
    public static final ObjectMapper MAPPER =
            new ObjectMapper()
                    .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                    .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                    .registerModule(
                            new SimpleModule().addDeserializer(Object.class, new WireReader()));

    static {
        // An inlined value may be as long as a request.
        MAPPER.getFactory()
                .setStreamReadConstraints(
                        StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build());
    }

    private Json() {}

    /** Takes names and values in turn, and leaves out the members that are null. */
    public static Map<String, Object> object(Object... members) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            if (members[i + 1] != null) {
                object.put((String) members[i], members[i + 1]);
            }
        }
        return object;
    }

    /** For a member whose null must be sent. */
    public static Object orNull(Object value) {
        return value == null ? NullNode.getInstance() : value;
    }

    /**
     * Keeps each scalar as its text, since only its column says how to read a number without loss.
     */
    private static final class WireReader extends JsonDeserializer<Object> {
        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context)
                throws IOException {
            if (parser.hasToken(JsonToken.START_ARRAY)) {
                List<Object> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(deserialize(parser, context));
                }
                return items;
            }
            if (parser.hasToken(JsonToken.START_OBJECT)) {
                Map<String, Object> fields = new LinkedHashMap<>();
                for (String name = parser.nextFieldName();
                        name != null;
                        name = parser.nextFieldName()) {
                    parser.nextToken();
                    fields.put(name, deserialize(parser, context));
                }
                return fields;
            }
            return parser.hasToken(JsonToken.VALUE_NULL) ? null : parser.getText();
        }
    }
}
