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
 * Writes local files so that they survive a power cut, as the commit that names them does. The
 * engines' own file systems do not sync.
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
     * Syncs every folder above the file, since another task may have made one and not synced it
     * yet. It stops at a folder that this user cannot write to, which no task made.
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
