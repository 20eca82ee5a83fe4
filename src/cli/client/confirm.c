#include "confirm.h"

#include <unistd.h>

#include "cli/remote/members.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/text.h"
#include "tarn/base/text.h"

#define ANSWER_SIZE 64

/* `path` is NULL if the parent is the table. */
static void say_children(Remote *remote, TextList *lines, const json_t *parent, const char *path, const IdList *others,
                         const char *fate)
{
    MEMBER_EACH (column, parent, path == NULL ? "columns" : "children") {
        const char *name = member_text(column, "name");

        if (path != NULL)
            name = arena_printf(remote->arena, "%s.%s", path, name);
        if (ids_contain(others, member_count(column, "id")))
            say_children(remote, lines, column, name, others, fate);
        else
            confirm_say(remote, lines, "The column %s will be %s.", name, fate);
    }
}

void confirm_say_columns(Remote *remote, TextList *lines, const json_t *table, const IdList *others, const char *fate)
{
    say_children(remote, lines, table, NULL, others, fate);
}

static bool ask(Remote *remote, Error *error)
{
    char typed[ANSWER_SIZE] = "";

    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) {
        remote->failure = EXIT_NOT_CONFIRMED;
        error_fill(error, ERROR_INVALID_REQUEST, "nothing was changed, because there is no terminal to ask on");
        return error_hint(error, "add --yes to go ahead");
    }
    fputs("Go ahead? [y/N] ", stderr);
    if (interrupt_count() > 0 || fgets(typed, sizeof(typed), stdin) == NULL)
        fputc('\n', stderr);
    const char *answer = arguments_trim(remote->arena, typed);

    return text_same_name(answer, "y") || text_same_name(answer, "yes") ||
           remote_fail(remote, EXIT_NOT_CONFIRMED, error, "nothing was changed");
}

static bool are_equal(const TextList *a, const TextList *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    }
    return a->count == b->count;
}

bool confirm_removal(Remote *remote, RemovalPreview *preview, void *context, Error *error)
{
    TextList shown = {0};
    TextList now = {0};

    if (invocation_is_on(remote->invocation, FLAG_YES))
        return true;
    if (!preview(remote, context, &shown, error))
        return false;
    if (shown.count == 0)
        return true;
    VECTOR_EACH (line, &shown)
        terminal_line(stderr, "%s", *line);
    if (!ask(remote, error) || !preview(remote, context, &now, error))
        return false;
    if (are_equal(&shown, &now))
        return true;
    error_fill(error, ERROR_CONFLICT, "nothing was changed, because what was shown is no longer true");
    return error_hint(error, "run the command again to see what would go now");
}
