package io.tarn.client.write;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Converts options from what a user types to what Tarn will store. Only the writer of a table that
 * does not exist yet needs this. spec/option_values.json has the cases.
 */
final class OptionValues {
    private static final Pattern SIZE =
            Pattern.compile(
                    "(?<number>\\d+\\.?\\d*|\\.\\d+) *(?:[kmgt](?:i?b)?"
                            + "|(?:kilo|mega|giga|tera)bytes?|b|bytes?)?");

    private OptionValues() {}

    /** Leaves out a value that a writer could not use. Tarn will refuse it with the commit. */
    static Map<String, String> normalise(Map<String, String> options) {
        Map<String, String> stored = new HashMap<>();
        options.forEach(
                (option, value) -> {
                    String name = option.toLowerCase(Locale.ROOT);
                    normalise(name, value.strip().toLowerCase(Locale.ROOT))
                            .ifPresent(text -> stored.put(name, text));
                });
        return stored;
    }

    private static Optional<String> normalise(String name, String text) {
        return switch (name) {
            case "target_file_size", "parquet_row_group_size_bytes" ->
                    size(text).filter(bytes -> bytes > 0).map(String::valueOf);
            case "parquet_row_group_size" ->
                    count(text).filter(rows -> rows > 0).map(String::valueOf);
            case "data_inlining_row_limit" -> count(text).map(String::valueOf);
            case "hive_file_pattern", "sort_on_insert" ->
                    Optional.of(String.valueOf(text.matches("true|t|1")));
            default -> Optional.of(text);
        };
    }

    private static Optional<Integer> count(String text) {
        try {
            return Optional.of(new BigDecimal(text.replace("_", "")).intValueExact());
        } catch (NumberFormatException | ArithmeticException notWhole) {
            return Optional.empty();
        }
    }

    private static Optional<Long> size(String text) {
        Matcher size = SIZE.matcher(text);
        if (!size.matches()) {
            return Optional.empty();
        }
        String unit = text.substring(size.end("number")).strip();
        int power = unit.isEmpty() ? 0 : "kmgt".indexOf(unit.charAt(0)) + 1;
        double bytes = Math.pow(unit.endsWith("ib") ? 1024 : 1000, power);
        return Optional.of((long) (Double.parseDouble(size.group("number")) * bytes));
    }
}
