package io.tarn.client.write;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/**
 * Local files that outlast a power cut, as the commit that names them will. The engines' own ways
 * do not sync.
 */
public final class DurableFiles {
    private static final int BUFFER_BYTES = 1 << 16;

    private DurableFiles() {}

    /** Makes the missing folders too. Closing the stream syncs the file. */
    public static OutputStream create(Path path) throws IOException {
        SharedPermissions.createFolders(path.getParent());
        FileChannel channel =
                FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        SharedPermissions.inherit(path);
        return new BufferedOutputStream(Channels.newOutputStream(channel), BUFFER_BYTES) {
            @Override
            public void close() throws IOException {
                if (channel.isOpen()) {
                    try (channel) {
                        flush();
                        channel.force(true);
                    }
                    syncFolders(path);
                }
            }
        };
    }

    public static void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        syncFolders(to);
    }

    /**
     * Another task may have made a folder above and not have synced it yet. None made one that it
     * cannot write to.
     */
    private static void syncFolders(Path file) throws IOException {
        for (Path folder = file.getParent();
                folder != null && Files.isWritable(folder);
                folder = folder.getParent()) {
            try (FileChannel channel = FileChannel.open(folder)) {
                channel.force(true);
            }
        }
    }
}
