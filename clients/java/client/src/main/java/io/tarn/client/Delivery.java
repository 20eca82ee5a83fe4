package io.tarn.client;

import io.tarn.client.model.Snapshot;
import java.util.Set;

/** Sends one commit until its outcome is known, or the retries run out. */
final class Delivery {
    /**
     * Tarn gives these only after it has looked the key up, so they also speak for an earlier copy.
     */
    private static final Set<String> VERDICTS =
            Set.of(
                    TarnException.CONFLICT,
                    TarnException.ALREADY_EXISTS,
                    TarnException.KEY_REUSED,
                    TarnException.TABLE_NOT_FOUND,
                    TarnException.SCHEMA_NOT_FOUND,
                    TarnException.UNSUPPORTED,
                    "duplicate_file",
                    "requirement_failed",
                    "requirement_undecided",
                    "schema_mismatch",
                    "column_not_found",
                    "invalid_request",
                    "invalid_filter",
                    "invalid_file");

    private final Transport transport;
    private final String route;
    private final Object body;
    private final CommitKey key;
    private boolean inDoubt;

    private record Reply(Snapshot snapshot) {}

    Delivery(Transport transport, String route, Object body, CommitKey key) {
        this.transport = transport;
        this.route = route;
        this.body = body;
        this.key = key;
    }

    Snapshot send(Runnable onRefusal) {
        for (int attempt = 0; ; attempt++) {
            try {
                Reply reply = transport.requestOnce("POST", route, body, key, Reply.class);
                if (reply == null || reply.snapshot() == null) {
                    throw new TarnException(TarnException.NO_REPLY, "the reply names no snapshot");
                }
                return reply.snapshot();
            } catch (TarnException error) {
                inDoubt |=
                        error.is(TarnException.NO_REPLY)
                                || (error.status() >= 500 && !error.is(TarnException.UNAVAILABLE));
                if (!transport.pauseAfter(error, attempt)) {
                    throw conclude(error, onRefusal);
                }
            }
        }
    }

    private TarnException conclude(TarnException error, Runnable onRefusal) {
        if (inDoubt && !VERDICTS.contains(error.code())) {
            String advice = key == null ? "" : " " + key.advice();
            return new TarnException(
                    TarnException.COMMIT_UNKNOWN,
                    "the commit may or may not have landed, so its files were kept: "
                            + error.getMessage()
                            + "."
                            + advice,
                    error);
        }
        // An earlier copy may still be on its way. A conflict or a used key would refuse that too;
        // other refusals can pass.
        if (!inDoubt || error.is(TarnException.CONFLICT) || error.is(TarnException.KEY_REUSED)) {
            onRefusal.run();
        }
        return error;
    }
}
