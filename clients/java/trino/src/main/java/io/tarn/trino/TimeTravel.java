package io.tarn.trino;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;

import io.airlift.slice.Slice;
import io.tarn.client.SnapshotChoice;
import io.tarn.client.TarnException;
import io.tarn.client.value.Times;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.PointerType;
import io.trino.spi.type.DateTimeEncoding;
import io.trino.spi.type.DateType;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/** Reads {@code FOR VERSION AS OF} and {@code FOR TIMESTAMP AS OF}. */
final class TimeTravel {
    private TimeTravel() {}

    static SnapshotChoice point(ConnectorSession session, ConnectorTableVersion version) {
        Type type = version.getVersionType();
        Object value = version.getVersion();
        if (version.getPointerType() == PointerType.TEMPORAL) {
            return SnapshotChoice.timestamp(
                    micros(type, value, session.getTimeZoneKey().getZoneId()));
        }
        if (type instanceof VarcharType) {
            return SnapshotChoice.version(((Slice) value).toStringUtf8());
        }
        if (List.of(TINYINT, SMALLINT, INTEGER, BIGINT).contains(type)) {
            return SnapshotChoice.snapshot((Long) value);
        }
        throw TarnException.unsupported(
                "a version is a snapshot's id or a tag, and not a " + type.getDisplayName());
    }

    /** A time without a zone is in the session's. */
    private static long micros(Type type, Object value, ZoneId zone) {
        return switch (value) {
            case LongTimestampWithTimeZone instant ->
                    instant.getEpochMillis() * Times.MILLIS
                            + instant.getPicosOfMilli() / Times.MICROS;
            case LongTimestamp local -> inZone(local.getEpochMicros(), zone);
            case Long packed when type instanceof TimestampWithTimeZoneType ->
                    DateTimeEncoding.unpackMillisUtc(packed) * Times.MILLIS;
            case Long local when type instanceof TimestampType -> inZone(local, zone);
            case Long days when type instanceof DateType -> inZone(days * Times.DAY_MICROS, zone);
            default ->
                    throw TarnException.unsupported(
                            "a point in time is a timestamp or a date, and not a "
                                    + type.getDisplayName());
        };
    }

    private static long inZone(long micros, ZoneId zone) {
        LocalDateTime local =
                LocalDateTime.ofEpochSecond(Math.floorDiv(micros, Times.MICROS), 0, ZoneOffset.UTC);
        return local.atZone(zone).toEpochSecond() * Times.MICROS
                + Math.floorMod(micros, Times.MICROS);
    }
}
