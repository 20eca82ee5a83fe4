/* What comes before and after every command for a running server. */
#include "client.h"

#include <errno.h>
#include <string.h>

#include "cli/command.h"
#include "cli/remote/members.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/text.h"
#include "cli/usage/wording.h"
#include "tarn/base/text.h"

/* A shorter one is no secret, and would be found in ordinary words. */
#define SHORTEST_HIDDEN_TOKEN 12

static bool check_format(Remote *remote, Error *error)
{
    const CommandSpec *command = remote->invocation->command;
    const char *format = invocation_text(remote->invocation, FLAG_FORMAT);
    bool has_csv = command->run == client_head;

    if (format == NULL || remote->prints_json || text_equal(format, "table") || (has_csv && text_equal(format, "csv")))
        return true;
    remote->failure = EXIT_USAGE;
    error_fill(error, ERROR_INVALID_REQUEST, "--format is %s", has_csv ? "table, json or csv" : "table or json");
    if (command->flags & FLAG_BIT(FLAG_INPUT_FORMAT))
        return error_hint(error, "it says what Tarn prints; the files' format is --input-format");
    return false;
}

static void suggest_lakes(Remote *remote, Error *error)
{
    Buffer names = {0};
    JsonList lakes;

    remote->never_retries = true;
    if (!remote_list(remote, "/v1/lakes", "lakes", &lakes, &(Error){0}))
        return;
    VECTOR_EACH (lake, &lakes)
        buffer_printf(&names, "%s%s", names.size == 0 ? "" : ", ", member_text(*lake, "name"));
    error_fill_hint(error, "give --lake or TARN_LAKE, with one of: %s", buffer_finish(&names, remote->arena));
}

/* It can be there if it was typed in the wrong place, or if a proxy repeats the request. */
static void hide_token(char *text, const char *token)
{
    if (token == NULL || strlen(token) < SHORTEST_HIDDEN_TOKEN)
        return;
    for (char *at = strstr(text, token); at != NULL; at = strstr(at, token))
        memset(at, text_starts_with(token, "*") ? '#' : '*', strlen(token));
}

static ExitStatus report(Remote *remote, Error *error)
{
    FlagSet flags = remote->invocation->command->flags;
    ExitStatus status = remote->failure;

    if (error->code == ERROR_LAKE_NOT_FOUND)
        suggest_lakes(remote, error);
    hide_token(error->message, remote->endpoint.token);
    hide_token(error->hint, remote->endpoint.token);
    terminal_line(stderr, "tarn: %s", wording_name_flags(remote->arena, error->message, flags));
    if (error->hint[0] != '\0')
        terminal_line(stderr, "hint: %s", wording_name_flags(remote->arena, error->hint, flags));
    return status;
}

int client_run(Arena *arena, const Invocation *invocation)
{
    ExitStatus status = EXIT_DONE;
    Remote remote;
    Error error;

    progress_start();
    if (!remote_open(arena, invocation, &remote, &error) || !check_format(&remote, &error) ||
        !invocation->command->run(&remote, &error)) {
        status = report(&remote, &error);
    } else if (fflush(stdout) != 0 || ferror(stdout)) {
        error_fill(&error, ERROR_UNAVAILABLE, "the command succeeded, but its result could not be printed: %s",
                   strerror(errno));
        status = command_report(&error, EXIT_REFUSED);
    }
    progress_clear();
    remote_close(&remote);
    if (status != EXIT_UNKNOWN_OUTCOME)
        interrupt_pass_on();
    return (int)status;
}
