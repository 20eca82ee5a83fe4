package io.tarn.client.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A DuckLake type. Those of a nested type's parts are in its column's children. */
public record Type(String name, Kind kind, int precision, int scale) implements Serializable {
    /** The constants are DuckLake's names. */
    public enum Kind {
        BOOLEAN,
        INT8,
        INT16,
        INT32,
        INT64,
        INT128,
        UINT8,
        UINT16,
        UINT32,
        UINT64,
        UINT128,
        FLOAT32,
        FLOAT64,
        DECIMAL,
        DATE,
        TIME,
        TIME_NS,
        TIMETZ,
        TIMESTAMP,
        TIMESTAMP_S,
        TIMESTAMP_MS,
        TIMESTAMP_NS,
        TIMESTAMPTZ,
        INTERVAL,
        VARCHAR,
        JSON,
        BLOB,
        UUID,
        GEOMETRY,
        VARIANT,
        NULL,
        LIST,
        MAP,
        STRUCT,
        /** A type of a later DuckLake. */
        UNKNOWN
    }

    private static final Pattern DECIMAL = Pattern.compile("decimal\\((\\d+), *(\\d+)\\)");
    private static final Map<String, Type> PLAIN =
            Arrays.stream(Kind.values())
                    .map(kind -> new Type(kind.name().toLowerCase(Locale.ROOT), kind, 0, 0))
                    .collect(Collectors.toUnmodifiableMap(Type::name, type -> type));

    public static Type of(Kind kind) {
        return PLAIN.get(kind.name().toLowerCase(Locale.ROOT));
    }

    public static Type decimal(int precision, int scale) {
        return new Type("decimal(" + precision + "," + scale + ")", Kind.DECIMAL, precision, scale);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Type parse(String text) {
        String name = text.toLowerCase(Locale.ROOT).replace("\"", "");
        Type plain = PLAIN.get(name.equals("timestamp_us") ? "timestamp" : name);
        if (plain != null) {
            return plain;
        }
        Matcher decimal = DECIMAL.matcher(name);
        return decimal.matches()
                ? decimal(Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)))
                : new Type(name, Kind.UNKNOWN, 0, 0);
    }

    public boolean isNested() {
        return kind == Kind.LIST || kind == Kind.MAP || kind == Kind.STRUCT;
    }

    public boolean isFloat() {
        return kind == Kind.FLOAT32 || kind == Kind.FLOAT64;
    }

    @JsonValue
    @Override
    public String toString() {
        return name;
    }
}
