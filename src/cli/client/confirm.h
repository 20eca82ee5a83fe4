/* Asking before anything is removed. */
#ifndef TARN_CLI_CLIENT_CONFIRM_H
#define TARN_CLI_CLIENT_CONFIRM_H

#include "cli/remote/remote.h"

/* Asks the server what would go, and says so in `lines`. It adds none if nothing would. */
typedef bool RemovalPreview(Remote *remote, void *context, TextList *lines, Error *error);

/*
 * Succeeds at once with --yes. Otherwise it shows the preview and asks. After a yes it makes the preview again, and
 * fails if that differs, since the user may have taken hours.
 */
bool confirm_removal(Remote *remote, RemovalPreview *preview, void *context, Error *error);

/* Says that the table's columns and fields will be dropped, say, unless the sorted `others` has their ids. */
void confirm_say_columns(Remote *remote, TextList *lines, const json_t *table, const IdList *others, const char *fate);

#define confirm_say(remote, lines, ...)                                                                                \
    (*VECTOR_ADD((remote)->arena, lines) = arena_printf((remote)->arena, __VA_ARGS__))

#endif
