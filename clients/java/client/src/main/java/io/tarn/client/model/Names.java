package io.tarn.client.model;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Quotes, splits and compares the names of schemas, tables and columns as Tarn does. */
public final class Names {
    private static final Pattern PART = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^.\"]+");

    private Names() {}

    public static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A table in a schema, or a field in a column. */
    public static String join(List<String> parts) {
        return parts.stream().map(Names::quote).collect(Collectors.joining("."));
    }

    /** The inverse of {@link #join}, which also takes parts without quotes. */
    public static List<String> split(String name) {
        return PART.matcher(name)
                .results()
                .map(
                        part ->
                                part.group(1) == null
                                        ? part.group()
                                        : part.group(1).replace("\"\"", "\""))
                .toList();
    }

    /**
     * Names match without regard to the case of ASCII letters. The case of other letters counts.
     */
    public static boolean same(String left, String right) {
        if (left.length() != right.length()) {
            return false;
        }
        for (int i = 0; i < left.length(); i++) {
            if (fold(left.charAt(i)) != fold(right.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    private static int fold(char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
    }
}
