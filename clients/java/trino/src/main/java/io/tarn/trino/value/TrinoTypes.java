package io.tarn.trino.value;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeOperators;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarcharType;
import io.trino.spi.type.VariantType;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The lake's types, to and from Trino's. docs/users/spark-and-trino.md lists those that differ. */
public final class TrinoTypes {
    public static final TypeOperators OPERATORS = new TypeOperators();

    private static final int MILLIS = 3;
    private static final int MICROS = 6;
    private static final int NANOS = 9;
    private static final Map<Type, Kind> SAME =
            Map.ofEntries(
                    Map.entry(BooleanType.BOOLEAN, Kind.BOOLEAN),
                    Map.entry(TINYINT, Kind.INT8),
                    Map.entry(SMALLINT, Kind.INT16),
                    Map.entry(INTEGER, Kind.INT32),
                    Map.entry(BIGINT, Kind.INT64),
                    Map.entry(REAL, Kind.FLOAT32),
                    Map.entry(DoubleType.DOUBLE, Kind.FLOAT64),
                    Map.entry(DateType.DATE, Kind.DATE),
                    Map.entry(VARBINARY, Kind.BLOB),
                    Map.entry(UuidType.UUID, Kind.UUID),
                    Map.entry(VariantType.VARIANT, Kind.VARIANT));

    private TrinoTypes() {}

    public static Type toTrino(Column column) {
        return switch (column.kind()) {
            case BOOLEAN -> BooleanType.BOOLEAN;
            case INT8 -> TINYINT;
            case INT16, UINT8 -> SMALLINT;
            case INT32, UINT16 -> INTEGER;
            case INT64, UINT32 -> BIGINT;
            case UINT64 -> DecimalType.createDecimalType(20);
            case INT128, UINT128 -> DecimalType.createDecimalType(Decimals.MAX_PRECISION);
            case DECIMAL ->
                    DecimalType.createDecimalType(column.type().precision(), column.type().scale());
            case FLOAT32 -> REAL;
            case FLOAT64 -> DoubleType.DOUBLE;
            case DATE -> DateType.DATE;
            case TIME -> TimeType.TIME_MICROS;
            case TIME_NS -> TimeType.TIME_NANOS;
            case TIMETZ -> TimeWithTimeZoneType.TIME_TZ_MICROS;
            case TIMESTAMP -> TimestampType.TIMESTAMP_MICROS;
            case TIMESTAMP_S -> TimestampType.TIMESTAMP_SECONDS;
            case TIMESTAMP_MS -> TimestampType.TIMESTAMP_MILLIS;
            case TIMESTAMP_NS -> TimestampType.TIMESTAMP_NANOS;
            case TIMESTAMPTZ -> TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS;
            // Trino's JSON must have its keys sorted, and its intervals have months or days, but
            // not both.
            case VARCHAR, JSON, INTERVAL, NULL, UNKNOWN -> VarcharType.VARCHAR;
            case BLOB, GEOMETRY -> VARBINARY;
            case UUID -> UuidType.UUID;
            case VARIANT -> VariantType.VARIANT;
            case LIST -> new ArrayType(toTrino(column.child(0)));
            case MAP -> new MapType(toTrino(column.child(0)), toTrino(column.child(1)), OPERATORS);
            case STRUCT ->
                    RowType.from(
                            column.children().stream()
                                    .map(field -> RowType.field(field.name(), toTrino(field)))
                                    .toList());
        };
    }

    /** The narrowest column that holds every value of the type. */
    public static Column toLake(String name, Type type) {
        return switch (type) {
            case DecimalType decimal ->
                    Column.named(
                            name,
                            io.tarn.client.model.Type.decimal(
                                    decimal.getPrecision(), decimal.getScale()),
                            null);
            case ArrayType array ->
                    nested(name, Kind.LIST, List.of(toLake("element", array.getElementType())));
            case MapType map ->
                    nested(
                            name,
                            Kind.MAP,
                            List.of(
                                    toLake("key", map.getKeyType()),
                                    toLake("value", map.getValueType())));
            case RowType row ->
                    nested(
                            name,
                            Kind.STRUCT,
                            row.getFields().stream()
                                    .map(
                                            field ->
                                                    toLake(
                                                            field.getName()
                                                                    .orElseThrow(
                                                                            () ->
                                                                                    TarnException
                                                                                            .unsupported(
                                                                                                    "the fields of "
                                                                                                            + row
                                                                                                                    .getDisplayName()
                                                                                                            + " need names: cast it")),
                                                            field.getType()))
                                    .toList());
            default -> Column.of(0, name, kind(type));
        };
    }

    private static Column nested(String name, Kind kind, List<Column> parts) {
        return Column.of(0, name, kind).withParts(0, parts);
    }

    private static Kind kind(Type type) {
        return switch (type) {
            case VarcharType _, CharType _ -> Kind.VARCHAR;
            case TimeType time when time.getPrecision() <= MICROS -> Kind.TIME;
            case TimeType time when time.getPrecision() <= NANOS -> Kind.TIME_NS;
            case TimeWithTimeZoneType time when time.getPrecision() <= MICROS -> Kind.TIMETZ;
            case TimestampType time when time.getPrecision() == 0 -> Kind.TIMESTAMP_S;
            case TimestampType time when time.getPrecision() <= MILLIS -> Kind.TIMESTAMP_MS;
            case TimestampType time when time.getPrecision() <= MICROS -> Kind.TIMESTAMP;
            case TimestampType time when time.getPrecision() <= NANOS -> Kind.TIMESTAMP_NS;
            case TimestampWithTimeZoneType time when time.getPrecision() <= MICROS ->
                    Kind.TIMESTAMPTZ;
            default ->
                    Optional.ofNullable(SAME.get(type))
                            .orElseThrow(
                                    () ->
                                            TarnException.unsupported(
                                                    "the lake has no type for "
                                                            + type.getDisplayName()
                                                            + ": cast it"));
        };
    }
}
