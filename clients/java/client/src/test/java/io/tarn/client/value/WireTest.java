package io.tarn.client.value;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WireTest {
    private static Column column(String type) {
        return Column.named("c", Type.parse(type), null);
    }

    /** The numbers are DuckDB's. */
    @ParameterizedTest
    @CsvSource({
        "date, 0044-03-15 (BC), -735160",
        "date, -infinity, -2147483647",
        "time, 24:00:00, 86400000000",
        "timestamp, 1969-12-31 23:59:59.999999, -1",
        "timestamp, 290309-12-22 (BC) 00:00:00, -9223372022400000000",
        "timestamp, 294247-01-10 04:00:54.775806, 9223372036854775806",
        "timestamptz, 1970-01-01 00:00:01+00, 1000000",
        "timestamp_ns, 2024-01-01 00:00:00.123456705, 1704067200123456705"
    })
    void timesHaveDuckDbsText(String type, String text, long ticks) {
        assertEquals(ticks, Wire.parse(column(type), text));
        assertEquals(text, Wire.format(Type.parse(type), ticks));
    }

    @ParameterizedTest
    @CsvSource({
        "timestamptz, 2024-01-01t05:30:00+0530, 2024-01-01 00:00:00+00",
        "timestamp_ns, ' 2024/1/2 ', 2024-01-02 00:00:00",
        "timetz, 1:02:03-00:30, 01:02:03-00:30",
        "interval, 1.5 Years -90 minutes, 1 year 6 months -01:30:00",
        "uuid, F79C3E09677C4BBDA4793F349CB785E7, f79c3e09-677c-4bbd-a479-3f349cb785e7",
        "float32, -Infinity, -inf"
    })
    void looseSpellingsGiveTheUsualOne(String type, String typed, String usual) {
        assertEquals(usual, Wire.format(Type.parse(type), Wire.parse(column(type), typed)));
    }

    @ParameterizedTest
    @CsvSource({
        "date, 01/02/2024, YYYY-MM-DD",
        "date, 2023-02-29, leap year",
        "time, 10:00:00.0000001, more precise",
        "time, 10:00+02, ambiguous",
        "timestamp_ns, 2263-01-01, overflow"
    })
    void whatDoesNotFitNamesItsCause(String type, String text, String cause) {
        String message =
                assertThrows(TarnException.class, () -> Wire.parse(column(type), text))
                        .getMessage();
        assertTrue(message.contains(cause) && message.contains("column c"), message);
    }

    @Test
    void anyTimestampOrIntervalComesBackFromItsText() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            long ticks = random.nextLong() >> 1 + random.nextInt(60);
            for (String type : new String[] {"timestamp", "timestamp_ns"}) {
                assertEquals(ticks, Wire.parse(column(type), Wire.format(Type.parse(type), ticks)));
            }
            Interval interval = new Interval(random.nextInt(), random.nextInt(), ticks);
            assertEquals(interval, Interval.parse(interval.toString()));
        }
    }
}
