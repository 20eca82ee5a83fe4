package io.tarn.client.value;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** DuckDB's interval, whose three parts do not convert into one another. */
public record Interval(int months, int days, long micros) implements Serializable {
    private static final Pattern PART =
            Pattern.compile(
                    " *(?:(-?)(\\d+):(\\d\\d)(?::(\\d\\d(?:\\.\\d+)?))?|([+-]?\\d+(?:\\.\\d+)?) *([a-z]+?)s?\\b) *");
    private static final Map<String, Interval> UNITS =
            Map.of(
                    "year",
                    new Interval(12, 0, 0),
                    "month",
                    new Interval(1, 0, 0),
                    "mon",
                    new Interval(1, 0, 0),
                    "week",
                    new Interval(0, 7, 0),
                    "day",
                    new Interval(0, 1, 0),
                    "hour",
                    new Interval(0, 0, 3_600_000_000L),
                    "minute",
                    new Interval(0, 0, 60_000_000),
                    "second",
                    new Interval(0, 0, 1_000_000),
                    "millisecond",
                    new Interval(0, 0, 1000),
                    "microsecond",
                    new Interval(0, 0, 1));

    static Interval parse(String text) {
        Matcher part = PART.matcher(text.toLowerCase(Locale.ROOT));
        Interval total = new Interval(0, 0, 0);
        do {
            if (!part.lookingAt() || (part.group(6) != null && !UNITS.containsKey(part.group(6)))) {
                throw new IllegalArgumentException(
                        "write it like '1 year 2 months 3 days 04:05:06.7'");
            }
            if (part.group(6) != null) {
                total = total.plus(new BigDecimal(part.group(5)), part.group(6));
            } else {
                String sign = part.group(1);
                total =
                        total.plus(new BigDecimal(sign + part.group(2)), "hour")
                                .plus(new BigDecimal(sign + part.group(3)), "minute")
                                .plus(
                                        new BigDecimal(
                                                part.group(4) == null ? "0" : sign + part.group(4)),
                                        "second");
            }
            part.region(part.end(), part.regionEnd());
        } while (part.regionStart() < part.regionEnd());
        return total;
    }

    private Interval plus(BigDecimal count, String unitName) {
        Interval unit = UNITS.get(unitName);
        return new Interval(
                add(months, count, unit.months).intValueExact(),
                add(days, count, unit.days).intValueExact(),
                add(micros, count, unit.micros).longValueExact());
    }

    private static BigDecimal add(long sum, BigDecimal count, long size) {
        return count.multiply(BigDecimal.valueOf(size)).add(BigDecimal.valueOf(sum));
    }

    /** As DuckDB writes it. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(" ").setEmptyValue("00:00:00");
        addPart(text, months / 12, "year");
        addPart(text, months % 12, "month");
        addPart(text, days, "day");
        if (micros != 0) {
            String clock =
                    Times.formatClock(
                            Math.abs(micros / Times.MICROS),
                            Math.abs(micros % Times.MICROS) * 1000);
            text.add((micros < 0 ? "-" : "") + clock);
        }
        return text.toString();
    }

    private static void addPart(StringJoiner text, int count, String unit) {
        if (count != 0) {
            text.add(count + " " + unit + (Math.abs(count) == 1 ? "" : "s"));
        }
    }
}
