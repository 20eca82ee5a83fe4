package io.tarn.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitSenderTest {
    @ParameterizedTest
    @Timeout(60)
    @CsvSource({
        "commit_unknown, refused-permanently, unsupported,    true",
        "commit_unknown, refused,             unsupported,    false",
        "commit_unknown, ,                    commit_unknown, false",
        "commit_unknown, of-a-later-version,  commit_unknown, false",
        "unavailable,    ,                    unsupported,    true"
    })
    void onlyTheServerCanEndTheDoubtAboutAnEarlierCopy(
            String firstError, String outcome, String thrown, boolean removesFiles)
            throws IOException {
        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        AtomicBoolean isResend = new AtomicBoolean();
        server.createContext(
                "/",
                exchange -> {
                    if (isResend.getAndSet(true)) {
                        refuse(exchange, 400, "unsupported", outcome);
                    } else {
                        refuse(exchange, 503, firstError, null);
                    }
                });
        server.start();
        try {
            String uri = "http://127.0.0.1:" + server.getAddress().getPort();
            TarnClient client = new TarnClient(new Settings(uri, "default", null, 1, 30));
            AtomicBoolean isRefused = new AtomicBoolean();
            TarnException error =
                    assertThrows(
                            TarnException.class,
                            () ->
                                    client.commit(
                                            new Commit(null, null),
                                            CommitKey.random(),
                                            () -> isRefused.set(true)));
            assertEquals(thrown, error.code());
            assertEquals(removesFiles, isRefused.get());
        } finally {
            server.stop(0);
        }
    }

    private static void refuse(HttpExchange exchange, int status, String code, String outcome)
            throws IOException {
        byte[] body = ("{\"error\":{\"code\":\"" + code + "\"}}").getBytes(StandardCharsets.UTF_8);
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            if (outcome != null) {
                exchange.getResponseHeaders().add("Commit-Outcome", outcome);
            }
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
