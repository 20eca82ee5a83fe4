/* tarn token create, list and revoke. They go straight to the database, which is how the first token is made. */
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal/text.h"
#include "command.h"
#include "tarn/auth/access.h"
#include "tarn/base/text.h"

#define USAGE "the commands are `tarn token create NAME`, `tarn token list` and `tarn token revoke NAME`"

enum {
    FLAG_NAME,
    FLAG_GRANT,
    FLAG_EXPIRES
};

static const char *show_time(Arena *arena, int64_t time)
{
    Buffer text = {0};

    if (time == FOREVER)
        return "never";
    value_format(&text, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_API, &(Value){.integer = time - time % 1000000});
    return buffer_finish(&text, arena);
}

static void audit(const Command *command, const char *action, const AccessToken *token)
{
    const LogField fields[] = {LOG_TEXT("command", action), LOG_TEXT("lake", command->lake->name),
                               LOG_TEXT("token", token->name),
                               LOG_TEXT("expires", show_time(command->arena, token->expires_at))};

    log_event(LOG_INFO, "audit", fields, COUNT_OF(fields));
}

bool command_parse_grant(Arena *arena, const char *text, GrantRequest *grant, Error *error)
{
    char *name = arena_copy_text(arena, text);
    const char *level = strsep(&name, ":");
    const char *kind = strsep(&name, ":");

    grant->by_name = name != NULL && text_same_name(kind, "name");
    if (name != NULL && text_same_name(kind, "schema"))
        grant->schema = name;
    else if (grant->by_name || (name != NULL && text_same_name(kind, "table")))
        grant->table = name;
    else if (kind != NULL && (name != NULL || !text_same_name(kind, "lake")))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a grant is LEVEL, LEVEL:schema:NAME, LEVEL:table:NAME or LEVEL:name:NAME");
    return level_parse(level, &grant->level, error);
}

static bool create(Command *command, const TokenRequest *request, Error *error)
{
    const char *secret;
    AccessToken token;

    if (!access_create_token(command->db, command->arena, request, &token, &secret, error))
        return false;
    audit(command, "token create", &token);
    return (puts(secret) >= 0 && fflush(stdout) == 0) ||
           error_set(error, ERROR_UNAVAILABLE, "the token was made, but could not be printed; revoke it");
}

static bool revoke_token(Command *command, const TokenRequest *request, Error *error)
{
    AccessToken token;

    if (!access_revoke_token(command->db, command->arena, request->name, &token, error))
        return false;
    audit(command, "token revoke", &token);
    return true;
}

static bool print_grant(Command *command, const Grant *grant, Error *error)
{
    ObjectLabel label;

    printf(" %s", level_name(grant->level));
    if (grant->schema_id == NONE && grant->table_id == NONE)
        return true;
    if (!db_label_grant(command->db, command->arena, grant, &label, error))
        return false;
    printf(":%s:%s%s",
           grant->table_name != NULL ? "name"
           : grant->table_id == NONE ? "schema"
                                     : "table",
           label.name == NULL ? "" : terminal_escape(command->arena, bytes_of(label.name)),
           label.dropped ? "(dropped)" : "");
    return true;
}

static bool list(Command *command, const TokenRequest *request, Error *error)
{
    AccessTokens tokens = {0};
    Grants grants = {0};
    bool has_tables;
    int width = (int)strlen("NAME");

    (void)request;
    if (!db_has_access_tables(command->db, &has_tables, error))
        return false;
    if (has_tables) {
        db_read_tokens(command->db, command->arena, 0, NONE, &tokens);
        db_read_grants(command->db, command->arena, NONE, 0, NONE, &grants);
    }
    if (!db_flush(command->db, error))
        return false;
    VECTOR_EACH (token, &tokens)
        width = MAX_OF(width, (int)strlen(token->name));
    printf("%-*s  %-22s  GRANTS\n", width, "NAME", "EXPIRES");
    VECTOR_EACH (token, &tokens) {
        printf("%-*s  %-22s ", width, token->name, show_time(command->arena, token->expires_at));
        VECTOR_EACH (grant, &grants) {
            if (grant->token_id == token->id && !print_grant(command, grant, error))
                return false;
        }
        putchar('\n');
    }
    return true;
}

/* The command has no caller, so it goes by its user on this machine. */
static const char *name_user(Arena *arena)
{
    const struct passwd *user = getpwuid(getuid());

    return user != NULL ? arena_printf(arena, "cli:%s", user->pw_name) : arena_printf(arena, "cli:%u", getuid());
}

typedef bool Action(Command *command, const TokenRequest *request, Error *error);

static bool read_request(const Command *command, Action *action, const CommandFlag *flags, TokenRequest *request,
                         Error *error)
{
    if (command->words.count + flags[FLAG_NAME].values.count != (action != list)) {
        error_fill(error, ERROR_INVALID_REQUEST,
                   action == list ? "tarn token list takes no name" : "give one name for the token");
        return error_hint(error, USAGE);
    }
    if (action != create && flags[FLAG_GRANT].values.count + flags[FLAG_EXPIRES].values.count > 0)
        return error_set(error, ERROR_INVALID_REQUEST, "--grant and --expires go with tarn token create");
    if (action != list && command->lake->read_only)
        return error_set(error, ERROR_FORBIDDEN, "lake %s is set to be read-only", command->lake->name);
    request->name = command->words.count > 0 ? command->words.items[0] : command_value(&flags[FLAG_NAME]);
    request->granted_by = name_user(command->arena);
    request->expires = command_value(&flags[FLAG_EXPIRES]);
    VECTOR_EACH (text, &flags[FLAG_GRANT].values) {
        if (!command_parse_grant(command->arena, *text, VECTOR_ADD(command->arena, &request->grants), error))
            return false;
    }
    return true;
}

int command_token(Arena *arena, int count, char **arguments)
{
    CommandFlag flags[] = {
        [FLAG_NAME] = {.name = "name"}, [FLAG_GRANT] = {.name = "grant"}, [FLAG_EXPIRES] = {.name = "expires"}};
    const char *verb = count > 0 ? arguments[0] : "";
    Action *action = text_equal(verb, "create")   ? create
                     : text_equal(verb, "list")   ? list
                     : text_equal(verb, "revoke") ? revoke_token
                                                  : NULL;
    TokenRequest request = {0};
    Command command;
    Error error;

    if (action == NULL) {
        error_fill(&error, ERROR_INVALID_REQUEST, USAGE);
        return command_report(&error, EXIT_USAGE);
    }
    if (!command_parse(arena, count - 1, arguments + 1, flags, COUNT_OF(flags), &command, &error) ||
        !read_request(&command, action, flags, &request, &error))
        return command_report(&error, EXIT_USAGE);
    command.lake->read_only |= action == list;
    bool succeeded = command_open(&command, &error) && action(&command, &request, &error);

    command_close(&command);
    return succeeded ? EXIT_SUCCESS : command_report(&error, EXIT_FAILURE);
}
