package io.tarn.trino;

import io.tarn.client.TarnException;
import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.ErrorType;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSplitSource;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Set;

/**
 * Where Trino calls the connector: sets the plugin's class loader, and gives errors Trino's codes.
 */
public final class ConnectorGuard {
    private static final Set<Class<?>> GUARDED_RESULTS =
            Set.of(
                    ConnectorSplitSource.class,
                    ConnectorPageSource.class,
                    ConnectorPageSink.class,
                    ConnectorMergeSink.class);

    /** The errors for which Trino has no code. */
    private enum Code implements ErrorCodeSupplier {
        TARN_SERVER_ERROR,
        TARN_COMMIT_UNKNOWN,
        TARN_FILE_ERROR;

        private static final int FIRST = 0x7474_0000;

        @Override
        public ErrorCode toErrorCode() {
            return new ErrorCode(FIRST + ordinal(), name(), ErrorType.EXTERNAL);
        }
    }

    private ConnectorGuard() {}

    static <T> T guard(Class<T> face, Object target) {
        ClassLoader loader = ConnectorGuard.class.getClassLoader();
        return face.cast(
                Proxy.newProxyInstance(
                        loader,
                        new Class<?>[] {face},
                        (_, method, arguments) -> {
                            try (ThreadContextClassLoader _ =
                                    new ThreadContextClassLoader(loader)) {
                                Object result = method.invoke(target, arguments);
                                return GUARDED_RESULTS.contains(method.getReturnType())
                                        ? guard(method.getReturnType(), result)
                                        : result;
                            } catch (InvocationTargetException thrown) {
                                throw thrown.getCause() instanceof RuntimeException error
                                        ? translate(error)
                                        : thrown.getCause();
                            }
                        }));
    }

    /** For code that Trino calls directly, and not through {@link #guard}. */
    public static RuntimeException translate(RuntimeException error) {
        return switch (error) {
            case TarnException known -> new TrinoException(code(known), known.getMessage(), known);
            case UncheckedIOException failed ->
                    new TrinoException(Code.TARN_FILE_ERROR, failed.getMessage(), failed);
            default -> error;
        };
    }

    private static ErrorCodeSupplier code(TarnException error) {
        return switch (error.code()) {
            case TarnException.CONFLICT -> StandardErrorCode.TRANSACTION_CONFLICT;
            case TarnException.ALREADY_EXISTS -> StandardErrorCode.ALREADY_EXISTS;
            case TarnException.SCHEMA_NOT_FOUND -> StandardErrorCode.SCHEMA_NOT_FOUND;
            case TarnException.TABLE_NOT_FOUND -> StandardErrorCode.TABLE_NOT_FOUND;
            case TarnException.UNSUPPORTED -> StandardErrorCode.NOT_SUPPORTED;
            case TarnException.BAD_VALUE, "schema_mismatch", "invalid_request" ->
                    StandardErrorCode.INVALID_ARGUMENTS;
            case TarnException.COMMIT_UNKNOWN -> Code.TARN_COMMIT_UNKNOWN;
            case TarnException.UNREADABLE -> Code.TARN_FILE_ERROR;
            case "column_not_found" -> StandardErrorCode.COLUMN_NOT_FOUND;
            case "snapshot_not_found" -> StandardErrorCode.NOT_FOUND;
            case "unauthenticated", "forbidden", "read_only" -> StandardErrorCode.PERMISSION_DENIED;
            default -> Code.TARN_SERVER_ERROR;
        };
    }
}
