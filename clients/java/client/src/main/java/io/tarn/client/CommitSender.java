package io.tarn.client;

import io.tarn.client.TarnException.CommitOutcome;
import io.tarn.client.model.Snapshot;

/** Sends one commit, under one key, until its outcome is known or the retries run out. */
final class CommitSender {
    private final Transport transport;
    private final String route;
    private final Object body;
    private final CommitKey key;

    /** Whether one of the copies sent so far may have landed, or may still be on its way. */
    private boolean inDoubt;

    private record Reply(Snapshot snapshot) {}

    /** {@code key} is null for the commit of a task, whose id serves as one. */
    CommitSender(Transport transport, String route, Object body, CommitKey key) {
        this.transport = transport;
        this.route = route;
        this.body = body;
        this.key = key;
    }

    /** Runs {@code onRefusal} once it is certain that the commit has not landed and never will. */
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
                if (!transport.backOff(error, attempt)) {
                    throw giveUp(error, onRefusal);
                }
            }
        }
    }

    private TarnException giveUp(TarnException error, Runnable onRefusal) {
        if (inDoubt && error.commitOutcome() == CommitOutcome.UNKNOWN) {
            String advice = key == null ? "" : " " + key.advice();
            return new TarnException(
                    TarnException.COMMIT_UNKNOWN,
                    "the commit may or may not have landed, so its files were kept: "
                            + error.getMessage()
                            + "."
                            + advice,
                    error);
        }
        if (!inDoubt || error.commitOutcome() == CommitOutcome.REFUSED_PERMANENTLY) {
            onRefusal.run();
        }
        return error;
    }
}
