package io.tarn.client.value;

import java.time.LocalDate;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates and times in DuckDB's text forms. A unit is given as its number of ticks in a second. */
public final class Times {
    public static final long MILLIS = 1_000;
    public static final long MICROS = 1_000_000;
    public static final long NANOS = 1_000_000_000;
    public static final long DAY_SECONDS = 86_400;
    public static final long DAY_MICROS = DAY_SECONDS * MICROS;
    public static final long INFINITE_DATE = Integer.MAX_VALUE;
    public static final long INFINITE_TIMESTAMP = Long.MAX_VALUE;

    private static final String CLOCK =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d?)(?::(?<second>\\d\\d?)(?:\\.(?<fraction>\\d{0,9}))?)?"
                    + " *(?:z|utc|(?<sign>[+-])(?<zoneHour>\\d\\d)(?::?(?<zoneMinute>\\d\\d)(?::(?<zoneSecond>\\d\\d))?)?)?";
    private static final Pattern TIME = Pattern.compile(CLOCK, Pattern.CASE_INSENSITIVE);
    private static final Pattern TIMESTAMP =
            Pattern.compile(
                    "(?<year>-?\\d{3,9})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)(?<bc> \\(BC\\))?(?:(?:T| +)"
                            + CLOCK
                            + ")?",
                    Pattern.CASE_INSENSITIVE);

    private Times() {}

    static long parseDate(String text) {
        int infinite = infinity(text);
        return infinite != 0 ? infinite * INFINITE_DATE : day(match(TIMESTAMP, text, "YYYY-MM-DD"));
    }

    /** An offset is applied. */
    public static long parseTimestamp(String text, long unit) {
        int infinite = infinity(text);
        if (infinite != 0) {
            return infinite * INFINITE_TIMESTAMP;
        }
        Matcher parts = match(TIMESTAMP, text, "YYYY-MM-DD HH:MM:SS");
        long ticks = (parts.group("hour") == null ? 0 : clock(parts, unit)) - offset(parts) * unit;
        long day = day(parts);
        // The start of the earliest day is out of range, although its end is not.
        long shift = day < 0 ? 1 : 0;
        return Math.addExact(
                Math.multiplyExact(day + shift, DAY_SECONDS * unit),
                ticks - shift * DAY_SECONDS * unit);
    }

    static long parseTime(String text, long unit) {
        Matcher parts = match(TIME, text, "HH:MM:SS");
        if (offset(parts) != 0) {
            throw new IllegalArgumentException(
                    "an offset is ambiguous for a type without a time zone");
        }
        return clock(parts, unit);
    }

    static ZonedTime parseZonedTime(String text) {
        Matcher parts = match(TIME, text, "HH:MM:SS+HH:MM");
        return new ZonedTime(clock(parts, MICROS), offset(parts));
    }

    static String formatDate(long days) {
        if (Math.abs(days) == INFINITE_DATE) {
            return days > 0 ? "infinity" : "-infinity";
        }
        LocalDate date = LocalDate.ofEpochDay(days);
        int year = date.getYear();
        String text =
                pad(year > 0 ? year : 1 - year, 4)
                        + "-"
                        + pad(date.getMonthValue(), 2)
                        + "-"
                        + pad(date.getDayOfMonth(), 2);
        return year > 0 ? text : text + " (BC)";
    }

    public static String formatTimestamp(long ticks, long unit, String zone) {
        if (Math.abs(ticks) == INFINITE_TIMESTAMP) {
            return ticks > 0 ? "infinity" : "-infinity";
        }
        long day = DAY_SECONDS * unit;
        return formatDate(Math.floorDiv(ticks, day))
                + " "
                + formatTime(Math.floorMod(ticks, day), unit)
                + zone;
    }

    static String formatTime(long ticks, long unit) {
        return formatClock(ticks / unit, ticks % unit * (NANOS / unit));
    }

    static String formatClock(long seconds, long nanos) {
        String text =
                pad(seconds / 3600, 2)
                        + ":"
                        + pad(seconds / 60 % 60, 2)
                        + ":"
                        + pad(seconds % 60, 2);
        if (nanos == 0) {
            return text;
        }
        int digits = 9;
        for (; nanos % 10 == 0; nanos /= 10) {
            digits--;
        }
        return text + "." + pad(nanos, digits);
    }

    private static String pad(long number, int width) {
        String digits = Long.toString(number);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    private static int infinity(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "infinity", "+infinity", "inf" -> 1;
            case "-infinity", "-inf" -> -1;
            default -> 0;
        };
    }

    private static Matcher match(Pattern pattern, String text, String form) {
        Matcher parts = pattern.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("write it as " + form);
        }
        return parts;
    }

    private static long day(Matcher parts) {
        int year = number(parts, "year");
        return LocalDate.of(
                        parts.group("bc") == null ? year : 1 - year,
                        number(parts, "month"),
                        number(parts, "day"))
                .toEpochDay();
    }

    private static long clock(Matcher parts, long unit) {
        int minute = number(parts, "minute");
        int second = number(parts, "second");
        String fraction = parts.group("fraction") == null ? "" : parts.group("fraction");
        long nanos =
                (number(parts, "hour") * 3600L + minute * 60 + second) * NANOS
                        + Long.parseLong((fraction + "000000000").substring(0, 9));
        if (minute >= 60 || second >= 60 || nanos > DAY_SECONDS * NANOS) {
            throw new IllegalArgumentException("there is no such time of day");
        }
        if (nanos % (NANOS / unit) != 0) {
            throw new IllegalArgumentException("it is more precise than the type");
        }
        return nanos / (NANOS / unit);
    }

    private static int offset(Matcher parts) {
        int seconds =
                number(parts, "zoneHour") * 3600
                        + number(parts, "zoneMinute") * 60
                        + number(parts, "zoneSecond");
        return "-".equals(parts.group("sign")) ? -seconds : seconds;
    }

    private static int number(Matcher parts, String group) {
        return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
    }
}
