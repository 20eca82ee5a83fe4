package io.tarn.client.write;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DurableFilesTest {
    private static String permissions(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Test
    void whoeverMayWriteTheDataPathMayWriteWhatIsMadeInIt(@TempDir Path data) throws IOException {
        Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rwxrwxrwx"));
        Path file = data.resolve("main/t/a.parquet");
        DurableFiles.create(file).close();
        assertEquals("rwxrwxrwx", permissions(file.getParent()));
        assertEquals("rw-rw-rw-", permissions(file));
    }
}
