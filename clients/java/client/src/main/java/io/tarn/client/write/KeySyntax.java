package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Names;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.SortKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses partition keys and sort keys as users type them. It takes DuckDB's syntax, for which spec/
 * has the cases, and also Spark's backticks and Trino's order of a bucket's arguments.
 */
public final class KeySyntax {
    private static final String NAME = "(?<name>\"(?:[^\"]|\"\")+\"|`[^`]+`|[\\p{L}\\p{N}_$]+)";
    private static final Pattern PLAIN = Pattern.compile(NAME);
    private static final Pattern TRANSFORMED =
            Pattern.compile(
                    "(?<transform>\\w+)\\s*\\(\\s*(?:(?<before>\\d{1,10})\\s*,\\s*)?"
                            + NAME
                            + "\\s*(?:,\\s*(?<after>\\d{1,10})\\s*)?\\)");
    private static final Pattern SORTED =
            Pattern.compile(
                    NAME
                            + "(?:\\s*\\b(?<direction>ASC|DESC))?(?:\\s*\\bNULLS\\s+(?<nulls>FIRST|LAST))?",
                    Pattern.CASE_INSENSITIVE);
    private static final Pattern ITEM =
            Pattern.compile("(?:\"[^\"]*\"?|`[^`]*`?|\\([^)]*\\)?|[^,\"`(])+");

    private KeySyntax() {}

    /** Splits at the commas outside quotes and brackets. */
    public static List<String> split(String list) {
        List<String> items = new ArrayList<>();
        ITEM.matcher(list)
                .results()
                .map(item -> item.group().strip())
                .filter(item -> !item.isEmpty())
                .forEach(items::add);
        return items;
    }

    /**
     * Takes {@code region}, {@code year(ts)}, and {@code bucket(4, id)} or {@code bucket(id, 4)}.
     */
    public static PartitionKey partitionKey(String text) {
        Matcher key = PLAIN.matcher(text.strip());
        if (key.matches()) {
            return new PartitionKey(name(key), 0, PartitionKey.IDENTITY);
        }
        key = TRANSFORMED.matcher(text.strip());
        if (!key.matches() || (key.group("before") != null && key.group("after") != null)) {
            throw new TarnException(
                    TarnException.BAD_VALUE,
                    "a partition key looks like region, year(ts) or bucket(4, id), and not like "
                            + text);
        }
        String count = key.group("before") != null ? key.group("before") : key.group("after");
        return new PartitionKey(
                name(key),
                0,
                key.group("transform").toLowerCase(Locale.ROOT)
                        + (count == null ? "" : "(" + count + ")"));
    }

    /** Takes {@code id} or {@code id DESC NULLS FIRST}. */
    public static SortKey sortKey(String text) {
        Matcher key = SORTED.matcher(text.strip());
        if (!key.matches()) {
            throw new TarnException(
                    TarnException.BAD_VALUE,
                    "a sort key looks like id or id DESC NULLS FIRST, and not like " + text);
        }
        return new SortKey(
                name(key),
                null,
                key.group("direction") == null ? "ASC" : key.group("direction"),
                key.group("nulls") == null ? "LAST" : key.group("nulls"));
    }

    private static String name(Matcher key) {
        String name = key.group("name");
        return name.startsWith("\"") ? name : Names.quote(name.replace("`", ""));
    }
}
