/* Building the connection argument for PostgreSQL's client programs, and waiting for them. */
#include "client_program.h"

#include <libpq-fe.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tarn/base/child.h"
#include "tarn/base/text.h"

static void add_setting(Buffer *text, const char *keyword, const char *value)
{
    buffer_printf(text, "%s='", keyword);
    for (const char *next = value; *next != '\0'; next++) {
        if (*next == '\'' || *next == '\\')
            buffer_add_char(text, '\\');
        buffer_add_char(text, *next);
    }
    buffer_add_text(text, "' ");
}

bool client_program_connection(Arena *arena, const char *url, ServerAddress server, const char **argument, Error *error)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    Buffer text = {0};

    if (options == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "the database is neither a URL nor a list of libpq settings");
    buffer_add_text(&text, "--dbname=");
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++) {
        if (option->val != NULL && text_equal(option->keyword, "password"))
            setenv("PGPASSWORD", option->val, 1);
        else if (option->val != NULL)
            add_setting(&text, option->keyword, option->val);
    }
    /* The last of equal keywords counts. */
    add_setting(&text, "host", server.host);
    add_setting(&text, "hostaddr", server.ip);
    add_setting(&text, "port", server.port);
    PQconninfoFree(options);
    *argument = buffer_finish(&text, arena);
    return true;
}

bool client_program_run(const char *const *arguments, Error *error)
{
    pid_t pid;

    /* Inherited as ignored, it would make the kernel discard the exit status. */
    (void)signal(SIGCHLD, SIG_DFL);
    int cause = posix_spawnp(&pid, arguments[0], NULL, NULL, (char *const *)arguments, environ);

    if (cause == 0)
        return child_wait(pid) || error_set(error, ERROR_UNAVAILABLE, "%s failed, as it says above", arguments[0]);
    error_fill(error, ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(cause));
    return error_hint(error, "install PostgreSQL's client programs, of the server's major version");
}
