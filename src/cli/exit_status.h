/* How a command ends. The man page and docs/users/command-line.md list these. */
#ifndef TARN_CLI_EXIT_STATUS_H
#define TARN_CLI_EXIT_STATUS_H

typedef enum {
    EXIT_DONE = 0,
    EXIT_REFUSED = 1,
    EXIT_USAGE = 2,
    EXIT_NO_SERVER = 3,
    EXIT_JOB_FAILED = 4,
    EXIT_FINDINGS = 5,
    EXIT_UNKNOWN_OUTCOME = 6,
    EXIT_NOT_CONFIRMED = 7,
    EXIT_INTERRUPTED = 130,
} ExitStatus;

#endif
