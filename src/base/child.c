/* posix_spawn can neither change the user nor tie a child's life to its parent's. */
#include "tarn/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127

static bool arrange_descriptors(int folder, const char *input, int log)
{
    /* Either may be sitting on a number that the other is about to take. */
    folder = fcntl(folder, F_DUPFD, CHILD_FOLDER_DESCRIPTOR + 1);
    log = fcntl(log, F_DUPFD, CHILD_FOLDER_DESCRIPTOR + 1);
    if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 || dup2(folder, CHILD_FOLDER_DESCRIPTOR) < 0 ||
        dup2(open(input != NULL ? input : "/dev/null", O_RDONLY), STDIN_FILENO) < 0)
        return false;
    closefrom(CHILD_FOLDER_DESCRIPTOR + 1);
    return true;
}

static bool become_user(const Child *child)
{
    if (child->niceness != 0)
        (void)setpriority(PRIO_PROCESS, 0, child->niceness);
    /* The service may hold a capability for other users' folders, which no child needs. */
    (void)prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    return !child->changes_user || geteuid() != 0 ||
           (setgroups(0, NULL) == 0 && setgid(child->group) == 0 && setuid(child->user) == 0);
}

static void restore_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Runs between fork and exec, in a copy of a threaded process: it must not allocate or lock. */
static _Noreturn void run_child(const Child *child, int log, pid_t parent)
{
    static const char *const ENVIRONMENT[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL};

    restore_signals();
    /* In a session of its own it does not see Ctrl-C, which would stop it under the requests in flight. A change of
     * user clears the orphan signal, so that comes afterwards. */
    if (arrange_descriptors(child->folder, child->input, log) && setsid() >= 0 &&
        chdir(child->directory != NULL ? child->directory : "/") == 0 && become_user(child) &&
        prctl(PR_SET_PDEATHSIG, child->orphan_signal) == 0 && getppid() == parent)
        execve(child->arguments[0], (char *const *)child->arguments, (char *const *)ENVIRONMENT);
    const char *parts[] = {"cannot run ", child->arguments[0], ": ", strerrordesc_np(errno), "\n"};

    for (size_t i = 0; i < COUNT_OF(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++)
        continue;
    _exit(EXIT_NOT_STARTED);
}

bool child_start(const Child *child, pid_t *pid, Error *error)
{
    int log = open(child->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
    pid_t parent = getpid();
    sigset_t all;
    sigset_t before;

    if (log < 0)
        return error_set(error, ERROR_UNAVAILABLE, "cannot write %s: %s", child->log, strerror(errno));
    /* Until the child has dropped Tarn's handlers, they would swallow a signal meant for it. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *pid = fork();
    if (*pid == 0)
        run_child(child, log, parent);
    if (*pid < 0)
        error_fill(error, ERROR_UNAVAILABLE, "cannot start %s: %s", child->arguments[0], strerror(errno));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(log);
    return *pid > 0;
}

bool child_wait(pid_t pid)
{
    int status = -1;

    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}
