/* Running another program, with no shell and none of Tarn's environment. */
#ifndef TARN_BASE_CHILD_H
#define TARN_BASE_CHILD_H

#include <sys/types.h>

#include "tarn/base/error.h"

/* The number under which a child finds `Child.folder`. */
#define CHILD_FOLDER_DESCRIPTOR 3

typedef struct {
    const char *const *arguments; /* the first is the program's path */
    int folder;                   /* an open descriptor, which the child keeps */
    int orphan_signal;            /* sent to it when the thread that started it ends */
    const char *input;            /* a file; NULL for none */
    const char *log;              /* a file, to which both outputs are appended */
    const char *directory;        /* NULL for the root */
    int niceness;
    bool changes_user; /* if Tarn runs as root */
    uid_t user;
    gid_t group;
} Child;

bool child_start(const Child *child, pid_t *pid, Error *error);
/* Returns whether it exited with status 0. */
bool child_wait(pid_t pid);

#endif
