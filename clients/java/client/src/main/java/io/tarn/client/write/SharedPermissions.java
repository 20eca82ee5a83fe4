package io.tarn.client.write;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Sets the permissions of new local files and folders so that the other users of a shared data path
 * can use them, whatever the umask is. The server has the same rule: those who may write to a
 * folder get the same rights on what is made in it, and what root makes belongs to the folder's
 * owner. A sticky folder, such as /tmp, is shared with nobody.
 */
final class SharedPermissions {
    private static final int STICKY = 01000;
    private static final int GROUP = 070;
    private static final int OTHERS = 007;
    private static final int WRITE = 0222;
    private static final int EXECUTE = 0111;
    private static final int PERMISSIONS = 07777;

    private SharedPermissions() {}

    static void createFolders(Path folder) throws IOException {
        if (folder == null || Files.isDirectory(folder)) {
            return;
        }
        createFolders(folder.getParent());
        try {
            inherit(Files.createDirectory(folder));
        } catch (FileAlreadyExistsException madeByAnother) {
            if (!Files.isDirectory(folder)) {
                throw madeByAnother;
            }
        }
    }

    /**
     * Gives a new file or folder its parent's sharing, as far as this user and the file system
     * allow.
     */
    static void inherit(Path path) throws IOException {
        if (!path.getFileSystem().supportedFileAttributeViews().contains("unix")) {
            return;
        }
        Map<String, Object> parent =
                Files.readAttributes(path.toAbsolutePath().getParent(), "unix:mode,uid,gid");
        Map<String, Object> own = Files.readAttributes(path, "unix:mode,uid", NOFOLLOW_LINKS);
        int parentMode = (int) parent.get("mode");
        if ((parentMode & STICKY) != 0) {
            return;
        }
        boolean isRoot = (int) own.get("uid") == 0;
        boolean groupWrites = (parentMode & GROUP & WRITE) != 0;
        boolean hasGroup = (isRoot || groupWrites) && trySet(path, "gid", parent.get("gid"));
        int shared =
                (groupWrites && hasGroup ? GROUP : 0)
                        | ((parentMode & OTHERS & WRITE) != 0 ? OTHERS : 0);
        int mode = (int) own.get("mode") & PERMISSIONS;
        int added = parentMode & shared & (Files.isDirectory(path) ? PERMISSIONS : ~EXECUTE);
        if ((added & ~mode) != 0) {
            trySet(path, "mode", mode | added);
        }
        if (isRoot) {
            trySet(path, "uid", parent.get("uid"));
        }
    }

    private static boolean trySet(Path path, String attribute, Object value) {
        try {
            Files.setAttribute(path, "unix:" + attribute, value, NOFOLLOW_LINKS);
            return true;
        } catch (IOException notAllowed) {
            return false;
        }
    }
}
