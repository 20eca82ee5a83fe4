package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Table;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * An idempotency key that a user chose, and may give to the writes of several tables. The first
 * table to be written takes the key as it is, and each other one takes {@link #forTable}.
 */
public record WriteKey(String text) {
    /** What an HTTP header would refuse or alter. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[^ -~]+");

    /** Leaves room for the rest within Tarn's limit on a key. */
    private static final int LONGEST_PREFIX = 200;

    public WriteKey {
        if (text.isBlank()) {
            throw new TarnException(TarnException.BAD_VALUE, "the idempotency key is empty");
        }
        text =
                UNPRINTABLE
                        .matcher(text.strip())
                        .replaceAll(run -> URLEncoder.encode(run.group(), StandardCharsets.UTF_8));
    }

    String forTable(Table table) {
        UUID digest =
                UUID.nameUUIDFromBytes((table.uuid() + text).getBytes(StandardCharsets.UTF_8));
        return text.substring(0, Math.min(text.length(), LONGEST_PREFIX))
                + "@"
                + digest.toString().replace("-", "");
    }
}
