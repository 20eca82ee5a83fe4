package io.tarn.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest {
    @ParameterizedTest
    @Timeout(60)
    @ValueSource(
            strings = {
                "",
                "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{",
                "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}",
                "HTTP/1.1 404 Not Found\r\nContent-Length: 6\r\n\r\n<html>"
            })
    void aCommitWhoseReplyStallsOrIsNotTarnsHasAnUnknownOutcome(String reply) throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            CompletableFuture<Socket> peer =
                    CompletableFuture.supplyAsync(() -> answer(server, reply));
            TarnClient client =
                    new TarnClient(
                            new Settings(
                                    "http://127.0.0.1:" + server.getLocalPort(),
                                    "default",
                                    null,
                                    0,
                                    1));
            AtomicBoolean isRefused = new AtomicBoolean();
            TarnException error =
                    assertThrows(
                            TarnException.class,
                            () ->
                                    client.commit(
                                            new Commit(null, null),
                                            CommitKey.random(),
                                            () -> isRefused.set(true)));
            peer.join().close();
            assertEquals(TarnException.COMMIT_UNKNOWN, error.code());
            assertFalse(isRefused.get());
        }
    }

    private static Socket answer(ServerSocket server, String reply) {
        try {
            Socket socket = server.accept();
            socket.getInputStream().readNBytes(1);
            socket.getOutputStream().write(reply.getBytes(StandardCharsets.US_ASCII));
            return socket;
        } catch (IOException error) {
            throw new AssertionError(error);
        }
    }
}
