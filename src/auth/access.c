/* Making and removing tokens and grants. */
#include <string.h>

#include "secret.h"
#include "tarn/auth.h"

#define DEFAULT_LIFETIME "90d"

static bool find_schema(Store *store, Arena *arena, const Rights *rights, const char *text, int64_t snapshot,
                        Grant *grant, Error *error)
{
    TextList name;
    Schema schema;

    if (!schema_name_parse(arena, text, &name, error))
        return false;
    bool found = store_find_schema(store, arena, &name, snapshot, &schema, error);

    if (!found && (rights_cover_lake(rights, LEVEL_READ) || !error_is_unknown_name(error)))
        return false;
    grant->schema_id = schema.id;
    return (found && rights_level(rights, &schema.lineage, NONE) == LEVEL_ADMIN) ||
           rights_refuse(LEVEL_ADMIN, "schema", name_join(arena, &name, NULL), error);
}

static bool find_table(Store *store, Arena *arena, const Rights *rights, const char *text, int64_t snapshot,
                       Grant *grant, Error *error)
{
    ObjectName name;
    ObjectLabel label;

    return object_name_parse(arena, text, &name, error) &&
           store_find_table(store, arena, rights, &name, snapshot, &grant->table_id, error) &&
           store_label_object(store, arena, NONE, grant->table_id, &label, error) &&
           rights_check_table(rights, LEVEL_ADMIN, &label.lineage, grant->table_id, name.text, error);
}

bool access_find_object(Store *store, Arena *arena, const Rights *rights, const GrantRequest *request, Grant *grant,
                        Error *error)
{
    Snapshot head;

    *grant = (Grant){.level = request->level, .token_id = NONE, .schema_id = NONE, .table_id = NONE};
    if (request->schema != NULL && request->table != NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "give a schema or a table, not both") ||
               error_hint(error, "a table's name may include its schema");
    if (request->schema == NULL && request->table == NULL)
        return rights_cover_lake(rights, LEVEL_ADMIN) || rights_refuse(LEVEL_ADMIN, "the", "lake", error);
    if (!store_find_snapshot(store, &(SnapshotChoice){.kind = AT_HEAD}, &head, error))
        return false;
    if (request->schema != NULL)
        return find_schema(store, arena, rights, request->schema, head.id, grant, error) ||
               error_under_key(error, "schema");
    return find_table(store, arena, rights, request->table, head.id, grant, error) || error_under_key(error, "table");
}

typedef struct {
    const char *grantor; /* NULL for an admin of the lake */
    int64_t used_before;
} GrantQuota;

static void count_quota(Store *store, GrantQuota *quota)
{
    store_count_grants(store, quota->grantor, &quota->used_before);
}

/* A change that adds no grant passes also when the quota is full. */
static bool commit_within_quota(Store *store, const GrantQuota *quota, Error *error)
{
    int limit = quota->grantor == NULL ? LAKE_ADMINS_GRANT_LIMIT : CALLER_GRANT_LIMIT;
    int64_t used = 0;

    store_count_grants(store, quota->grantor, &used);
    if (!store_flush(store, error))
        return false;
    if (used <= limit || used == quota->used_before)
        return store_end(store, error);
    error_fill(error, ERROR_TOO_LARGE, "the grants made by %.1100s have reached the limit of %d",
               quota->grantor == NULL ? "the lake's admins" : quota->grantor, limit);
    return error_hint(error, "remove some, or grant on a schema or to a group's claim");
}

static bool read_expiry(Arena *arena, const char *text, int64_t *time, Error *error)
{
    *time = FOREVER;
    if (text_same_name(text, "never"))
        return true;
    if (!time_parse_relative(arena, text, clock_wall_micros(), 1, time, error))
        return error_hint(error, "or write never");
    return *time > clock_wall_micros() ||
           error_set(error, ERROR_INVALID_REQUEST, "the token would have expired already");
}

/* A name is shown in lists and logs, and stands in a URL's path. */
static bool check_token_name(const char *name, Error *error)
{
    if (!name_check(name, error))
        return false;
    for (const char *at = name; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ')
            return error_set(error, ERROR_INVALID_REQUEST, "a token's name has no control characters");
    }
    return (text_is_utf8(bytes_of(name)) && name[strspn(name, ".")] != '\0') ||
           error_set(error, ERROR_INVALID_REQUEST, "a token's name is UTF-8, and more than dots");
}

bool access_create_token(Store *store, Arena *arena, const TokenRequest *request, Token *token, const char **secret,
                         Error *error)
{
    char hash[SHA256_TEXT_SIZE];
    Token wanted = {.name = request->name, .secret_hash = hash};
    Tokens added = {0};
    GrantQuota quota = {0};
    int64_t count = 0;

    if (!check_token_name(request->name, error))
        return error_under_key(error, "name");
    if (!read_expiry(arena, request->expires == NULL ? DEFAULT_LIFETIME : request->expires, &wanted.expires_at, error))
        return error_under_key(error, "expires");
    *secret = arena_printf(arena, SECRET_PREFIX "%s", text_random(arena, SECRET_BYTES));
    text_sha256(bytes_of(*secret), hash);
    store_begin_access_change(store);
    store_add_token(store, arena, &wanted, &added);
    store_count_tokens(store, &count);
    count_quota(store, &quota);
    if (!store_flush(store, error))
        return false;
    if (added.count == 0)
        return error_set(error, ERROR_ALREADY_EXISTS, "token %s already exists", request->name) ||
               error_under_key(error, "name");
    if (count > TOKEN_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the lake has reached the limit of %d tokens", TOKEN_LIMIT);
    *token = added.items[0];
    for (size_t i = 0; i < request->grants.count; i++) {
        Grant *grant = ARENA_NEW(arena, Grant);

        if (!access_find_object(store, arena, NULL, &request->grants.items[i], grant, error))
            return error_under_item(error, "grants", i);
        grant->token_id = token->id;
        store_put_grant(store, NULL, grant);
    }
    return commit_within_quota(store, &quota, error);
}

static bool take_only_token(Store *store, const Tokens *found, const char *name, Token *token, Error *error)
{
    if (!store_flush(store, error))
        return false;
    if (found->count > 0) {
        *token = found->items[0];
        return true;
    }
    if (!text_starts_with(name, SECRET_PREFIX))
        return error_set(error, ERROR_NOT_FOUND, "there is no token %s", name);
    return error_set(error, ERROR_NOT_FOUND, "there is no token of that name") ||
           error_hint(error, "give the token's name, not its secret");
}

bool access_revoke_token(Store *store, Arena *arena, const char *name, Token *token, Error *error)
{
    Tokens removed = {0};

    store_begin_access_change(store);
    store_remove_token(store, arena, name, &removed);
    return take_only_token(store, &removed, name, token, error) && store_end(store, error);
}

static bool find_holder(Store *store, Arena *arena, const GrantRequest *request, Grant *grant, Error *error)
{
    Tokens found = {0};
    Token token;

    if ((request->token == NULL) == (request->claim == NULL) ||
        (request->claim == NULL) != (request->claim_value == NULL))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a grant goes either to a \"token\", or to a \"claim\" with a \"value\"");
    grant->claim = request->claim;
    grant->claim_value = request->claim_value;
    if (request->claim != NULL)
        return (name_check(request->claim, error) || error_under_key(error, "claim")) &&
               (name_check(request->claim_value, error) || error_under_key(error, "value"));
    store_read_token(store, arena, request->token, &found);
    if (!take_only_token(store, &found, request->token, &token, error))
        return error_under_key(error, "token");
    grant->token_id = token.id;
    grant->token = token.name;
    return true;
}

bool access_add_grant(Store *store, Arena *arena, const Rights *rights, const GrantRequest *request, Grant *grant,
                      Error *error)
{
    GrantQuota quota = {.grantor = rights_cover_lake(rights, LEVEL_ADMIN) ? NULL : request->caller};

    store_begin_access_change(store);
    if (!access_find_object(store, arena, rights, request, grant, error) ||
        !find_holder(store, arena, request, grant, error))
        return false;
    count_quota(store, &quota);
    store_put_grant(store, quota.grantor, grant);
    return commit_within_quota(store, &quota, error);
}

bool access_remove_grant(Store *store, Arena *arena, const Rights *rights, int64_t id, Grant *grant, Error *error)
{
    Grants found = {0};
    ObjectLabel label;

    store_begin_access_change(store);
    store_read_grants(store, arena, NONE, id, 1, &found);
    if (!store_flush(store, error))
        return false;
    if (found.count > 0 && found.items[0].id == id) {
        *grant = found.items[0];
        if (!store_label_object(store, arena, grant->schema_id, grant->table_id, &label, error))
            return false;
        if (rights_level(rights, &label.lineage, MAX_OF(grant->schema_id, grant->table_id)) == LEVEL_ADMIN) {
            store_remove_grant(store, id);
            return store_end(store, error);
        }
    }
    return error_set(error, ERROR_NOT_FOUND, "there is no grant %" PRId64 " that you may remove", id);
}
