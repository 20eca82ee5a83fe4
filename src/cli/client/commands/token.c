/* tarn token, through a running server. */
#include <stdlib.h>
#include <string.h>

#include "cli/client/client.h"
#include "cli/client/confirm.h"
#include "grant.h"
#include "tarn/base/text.h"

typedef struct {
    JsonList tokens;
    JsonList grants; /* by their tokens' names */
} TokenListing;

static int compare_grants(const void *a, const void *b)
{
    const json_t *left = *(json_t *const *)a;
    const json_t *right = *(json_t *const *)b;
    int order = strcmp(member_text(left, "token"), member_text(right, "token"));

    return order != 0 ? order : member_count(left, "id") < member_count(right, "id") ? -1 : 1;
}

static bool list_tokens(Remote *remote, TokenListing *listing, Error *error)
{
    if (!remote_list(remote, "tokens", "tokens", &listing->tokens, error) ||
        !remote_list(remote, "grants", "grants", &listing->grants, error))
        return false;
    if (listing->grants.count > 0)
        qsort(listing->grants.items, listing->grants.count, sizeof(json_t *), compare_grants);
    return true;
}

static const char *show_grants(Arena *arena, const TokenListing *listing, const json_t *token)
{
    const JsonList *grants = &listing->grants;
    const char *name = member_text(token, "name");
    Buffer text = {0};
    size_t at = 0;

    for (size_t end = grants->count; at < end;) {
        size_t middle = (at + end) / 2;

        if (strcmp(member_text(grants->items[middle], "token"), name) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < grants->count && text_equal(member_text(grants->items[at], "token"), name); at++)
        buffer_printf(&text, "%s%s", text.size == 0 ? "" : " ", client_show_grant(arena, grants->items[at]));
    return buffer_finish(&text, arena);
}

bool client_token_list(Remote *remote, Error *error)
{
    OutputList list = output_begin_list(remote, "NAME EXPIRES GRANTS");
    TokenListing listing;

    if (!list_tokens(remote, &listing, error))
        return false;
    VECTOR_EACH (token, &listing.tokens) {
        if (output_add_json(&list, *token))
            continue;
        grid_add(&list.grid, member_text(*token, "name"));
        grid_add(&list.grid,
                 member_is_set(*token, "expires_at") ? member_time(remote->arena, *token, "expires_at") : "never");
        grid_add(&list.grid, show_grants(remote->arena, &listing, *token));
    }
    return output_end_list(&list);
}

bool client_token_create(Remote *remote, Error *error)
{
    JsonWriter *body = output_new_json(remote->arena);
    json_t *token;

    json_begin_object(body);
    json_write_member_text(body, "name", invocation_operand(remote->invocation, 0));
    members_write_flags(body, remote->invocation, FLAG_BIT(FLAG_EXPIRES));
    json_begin_member_array(body, "grants");
    VECTOR_EACH (text, &remote->invocation->values[FLAG_GRANT]) {
        json_begin_object(body);
        if (!client_write_grant(remote, body, *text, error))
            return false;
        json_end_object(body);
    }
    json_end_array(body);
    json_end_object(body);
    if (remote_write(remote, "POST", "tokens", buffer_text(body->out), &token, error))
        return output_result(remote, token, member_text(token, "token"));
    return remote->failure == EXIT_UNKNOWN_OUTCOME &&
           error_hint(error, "if tarn token list shows the token, its secret is lost: revoke it, and make it again");
}

static bool preview_revoking(Remote *remote, void *context, TextList *lines, Error *error)
{
    TokenListing listing;

    (void)context;
    if (!list_tokens(remote, &listing, error))
        return false;
    VECTOR_EACH (token, &listing.tokens) {
        if (!text_same_name(member_text(*token, "name"), invocation_operand(remote->invocation, 0)))
            continue;
        const char *grants = show_grants(remote->arena, &listing, *token);

        confirm_say(remote, lines, "The token %s, made at %s, will stop working.", member_text(*token, "name"),
                    member_text(*token, "created_at"));
        confirm_say(remote, lines, "Its grants go with it: %s", grants[0] == '\0' ? "it has none" : grants);
    }
    if (lines->count > 0)
        return true;
    /* What was typed is not repeated, since it may be a secret. */
    error_fill(error, ERROR_NOT_FOUND, "there is no token of that name");
    return error_hint(error, "give a name from tarn token list, and not the token's secret");
}

bool client_token_revoke(Remote *remote, Error *error)
{
    const char *path = remote_path(remote, "tokens", invocation_operand(remote->invocation, 0));
    json_t *token;

    return confirm_removal(remote, preview_revoking, NULL, error) &&
           remote_write(remote, "DELETE", path, NULL, &token, error) &&
           output_result(remote, token,
                         arena_printf(remote->arena, "Revoked the token %s.", member_text(token, "name")));
}
