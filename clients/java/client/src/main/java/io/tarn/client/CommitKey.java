package io.tarn.client;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * An idempotency key, and how Tarn is to keep it.
 *
 * @param isPerTable whether commits to other tables may have the same key
 * @param batch null, or {@code STREAM-NUMBER}: the key then lasts until the stream's next batch
 */
public record CommitKey(String text, boolean isPerTable, String batch) {
    /** Characters that an HTTP header would refuse or alter. They are percent-encoded. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[^ -~]+");

    public CommitKey {
        if (text.isBlank()) {
            throw new TarnException(TarnException.BAD_VALUE, "the idempotency key is empty");
        }
        text =
                UNPRINTABLE
                        .matcher(text.strip())
                        .replaceAll(run -> URLEncoder.encode(run.group(), StandardCharsets.UTF_8));
    }

    public static CommitKey of(String text) {
        return new CommitKey(text, false, null);
    }

    public static CommitKey random() {
        return of(UUID.randomUUID().toString());
    }

    Map<String, String> headers() {
        Map<String, String> headers = new HashMap<>(Map.of("Idempotency-Key", text));
        if (isPerTable) {
            headers.put("Idempotency-Scope", "table");
        }
        if (batch != null) {
            headers.put("Idempotency-Batch", batch);
        }
        return headers;
    }

    /**
     * Tells the user what to do about an unknown outcome. A key that several tables share cannot be
     * looked up, since the answer may be about another table.
     */
    String advice() {
        return isPerTable
                ? "Repeat the write with the key " + text + ", and it lands once."
                : "Ask GET commits/"
                        + Transport.escape(text)
                        + ": 200 says that it did, and after 404 you can repeat the write.";
    }
}
