package io.tarn.client;

/** An error of the API, or one of this library's own. */
public class TarnException extends RuntimeException {
    public static final String CONFLICT = "conflict";
    public static final String ALREADY_EXISTS = "already_exists";
    public static final String KEY_REUSED = "idempotency_key_reused";
    public static final String SCHEMA_NOT_FOUND = "schema_not_found";
    public static final String TABLE_NOT_FOUND = "table_not_found";
    public static final String UNSUPPORTED = "unsupported";
    public static final String UNAVAILABLE = "unavailable";

    /** The commit may have landed, or may still. Its files must stay. */
    public static final String COMMIT_UNKNOWN = "commit_unknown";

    /** No connection was made, so nothing was sent. */
    public static final String UNREACHABLE = "unreachable";

    /** No complete reply came, or one that is not Tarn's. */
    public static final String NO_REPLY = "no_reply";

    /** A file is missing or damaged, or does not fit its table. */
    public static final String UNREADABLE = "unreadable";

    /** A value does not fit the type that it must have. */
    public static final String BAD_VALUE = "bad_value";

    /** What the header Commit-Outcome of a refusal says of all copies of that commit. */
    enum CommitOutcome {
        /** The refusal says nothing of an earlier copy. */
        UNKNOWN,
        /** No copy has landed, but one that is still on its way could. */
        REFUSED,
        /** No copy has landed, and none will. */
        REFUSED_PERMANENTLY;

        static CommitOutcome parse(String header) {
            return switch (header) {
                case "refused" -> REFUSED;
                case "refused-permanently" -> REFUSED_PERMANENTLY;
                default -> UNKNOWN;
            };
        }
    }

    private final String code;
    private final int status;
    private final int retryAfterSeconds;
    private final CommitOutcome commitOutcome;

    public TarnException(String code, String message) {
        this(code, message, null);
    }

    public TarnException(String code, String message, Throwable cause) {
        super(message, cause);
        this.code = code;
        this.status = 0;
        this.retryAfterSeconds = 0;
        this.commitOutcome = CommitOutcome.UNKNOWN;
    }

    TarnException(
            String code,
            String message,
            int status,
            int retryAfterSeconds,
            CommitOutcome commitOutcome) {
        super(message);
        this.code = code;
        this.status = status;
        this.retryAfterSeconds = retryAfterSeconds;
        this.commitOutcome = commitOutcome;
    }

    public static TarnException unsupported(String message) {
        return new TarnException(UNSUPPORTED, message);
    }

    /** Names the file in whatever went wrong while it was read. */
    public static TarnException reading(String path, Exception cause) {
        if (cause instanceof TarnException known) {
            return new TarnException(
                    known.code, "cannot read " + path + ": " + known.getMessage(), cause);
        }
        return new TarnException(UNREADABLE, "cannot read " + path + ": " + cause, cause);
    }

    public String code() {
        return code;
    }

    public boolean is(String wanted) {
        return code.equals(wanted);
    }

    public boolean isNotFound() {
        return is(TABLE_NOT_FOUND) || is(SCHEMA_NOT_FOUND);
    }

    int status() {
        return status;
    }

    CommitOutcome commitOutcome() {
        return commitOutcome;
    }

    int retryAfterSeconds() {
        return retryAfterSeconds;
    }
}
