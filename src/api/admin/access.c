/* The routes of tokens and grants. */
#include <string.h>

#include "api/browse/common.h"
#include "api/handlers.h"
#include "tarn/base/text.h"
#include "tarn/lake/json.h"

#define TOKEN_GRANT_LIMIT 1000

static void write_token_members(JsonWriter *out, const AccessToken *token)
{
    json_write_member_text(out, "name", token->name);
    json_write_key(out, "created_at");
    time_write_json(out, token->created_at);
    json_write_key(out, "expires_at");
    if (token->expires_at == FOREVER)
        json_write_null(out);
    else
        time_write_json(out, token->expires_at);
}

static void write_token(JsonWriter *out, const AccessToken *token, const char *secret)
{
    json_begin_object(out);
    write_token_members(out, token);
    json_write_optional_text(out, "token", secret);
    json_end_object(out);
}

static bool write_grant(Call *call, DbConnection *db, JsonWriter *out, const Grant *grant)
{
    bool is_on_table = grant->table_id != NONE;
    ObjectLabel label;

    if (!db_label_object(db, call->arena, grant->schema_id, grant->table_id, &label, &call->error))
        return false;
    json_begin_object(out);
    json_write_optional_int(out, "id", grant->id);
    json_write_member_text(out, "level", level_name(grant->level));
    json_write_optional_text(out, "token", grant->token);
    json_write_optional_text(out, "claim", grant->claim);
    json_write_optional_text(out, "value", grant->claim_value);
    if (is_on_table || grant->schema_id != NONE) {
        json_write_member_text(out, is_on_table ? "table" : "schema", label.name);
        json_write_member_int(out, is_on_table ? "table_id" : "schema_id", MAX_OF(grant->schema_id, grant->table_id));
        if (label.dropped)
            json_write_member_bool(out, "dropped", true);
    }
    json_end_object(out);
    return true;
}

static bool write_own_grant(Call *call, DbConnection *db, JsonWriter *out, const ObjectRight *right)
{
    Grant grant = {.id = NONE, .level = right->level, .schema_id = NONE, .table_id = NONE};
    ObjectLabel label;

    if (!db_label_object(db, call->arena, NONE, right->id, &label, &call->error))
        return false;
    *(label.name != NULL ? &grant.table_id : &grant.schema_id) = right->id;
    return write_grant(call, db, out, &grant);
}

bool read_caller(Call *call, DbConnection *db, JsonWriter *out)
{
    const Rights *rights = call->rights != NULL ? call->rights : &(Rights){.lake = LEVEL_ADMIN};

    json_begin_object(out);
    json_write_member_text(out, "caller", call->caller.name);
    json_begin_member_array(out, "grants");
    if (rights->lake != LEVEL_NONE &&
        !write_grant(call, db, out, &(Grant){.id = NONE, .level = rights->lake, .schema_id = NONE, .table_id = NONE}))
        return false;
    VECTOR_EACH (right, &rights->objects) {
        if (!write_own_grant(call, db, out, right))
            return false;
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

bool read_tokens(Call *call, DbConnection *db, JsonWriter *out)
{
    AccessTokens tokens = {0};
    ListPage page;
    bool has_tables;

    if (!page_begin(call, NULL, &page) || !db_has_access_tables(db, &has_tables, &call->error))
        return false;
    if (has_tables)
        db_read_tokens(db, call->arena, page.request.cursor.start, page.request.limit + 1, &tokens);
    if (!db_flush(db, &call->error))
        return false;
    int64_t next = tokens.count > (size_t)page.request.limit ? tokens.items[--tokens.count].id : NONE;

    json_begin_object(out);
    json_begin_member_array(out, "tokens");
    VECTOR_EACH (token, &tokens)
        write_token(out, token, NULL);
    page_end_unversioned(call, out, &page, next);
    return true;
}

bool read_grants(Call *call, DbConnection *db, JsonWriter *out)
{
    GrantRequest filter = {.schema = call_query(call, "schema"), .table = call_query(call, "table")};
    Grants grants = {0};
    Grant object;
    ListPage page;
    bool has_tables;

    if (!access_find_object(db, call->arena, call->rights, &filter, &object, &call->error)) {
        call->error.pointer[0] = '\0';
        return false;
    }
    int64_t object_id = MAX_OF(object.schema_id, object.table_id);

    if (!page_begin(call, arena_printf(call->arena, "%" PRId64, object_id), &page) ||
        !db_has_access_tables(db, &has_tables, &call->error))
        return false;
    if (has_tables)
        db_read_grants(db, call->arena, object_id, page.request.cursor.start, page.request.limit + 1, &grants);
    if (!db_flush(db, &call->error))
        return false;
    int64_t next = grants.count > (size_t)page.request.limit ? grants.items[--grants.count].id : NONE;

    json_begin_object(out);
    json_begin_member_array(out, "grants");
    VECTOR_EACH (grant, &grants) {
        if (!write_grant(call, db, out, grant))
            return false;
    }
    page_end_unversioned(call, out, &page, next);
    return true;
}

static bool decode_grant(json_t *json, bool has_holder, GrantRequest *grant, Error *error)
{
    const char *level = NULL;
    const JsonMember members[] = {
        {"level", MEMBER_TEXT, &level, true},         {"schema", MEMBER_TEXT, &grant->schema, false},
        {"table", MEMBER_TEXT, &grant->table, false}, {"token", MEMBER_TEXT, &grant->token, false},
        {"claim", MEMBER_TEXT, &grant->claim, false}, {"value", MEMBER_TEXT, &grant->claim_value, false},
    };

    /* Elsewhere null means absent. Here that would turn a script's missing name into a grant on the whole lake. */
    if (json_is_null(json_object_get(json, "schema")) || json_is_null(json_object_get(json, "table")))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a grant's schema or table is null; leave both out to mean the whole lake");
    return json_read_members(json, members, has_holder ? COUNT_OF(members) : 3, error) &&
           (level_parse(level, &grant->level, error) || error_under_key(error, "level"));
}

/* A change counts on this replica from its reply on. One whose outcome is unknown may have been made too. */
static bool note_change(Call *call, bool succeeded)
{
    if (call->lake->grant_cache != NULL)
        grant_cache_distrust_cache(call->lake->grant_cache);
    return succeeded;
}

static const char *describe_grant(Arena *arena, const Grant *grant)
{
    int64_t object_id = MAX_OF(grant->schema_id, grant->table_id);

    return arena_printf(
        arena, "grant %" PRId64 ": %s on %s to %s=%s", grant->id, level_name(grant->level),
        object_id == NONE ? "the lake"
                          : arena_printf(arena, "%s %" PRId64, grant->table_id == NONE ? "schema" : "table", object_id),
        grant->claim == NULL ? "token" : grant->claim, grant->claim == NULL ? grant->token : grant->claim_value);
}

bool create_token(Call *call, DbConnection *db, JsonWriter *out)
{
    Error *error = &call->error;
    TokenRequest request = {0};
    json_t *grants = NULL;
    const JsonMember members[] = {
        {"name", MEMBER_TEXT, &request.name, true},
        {"expires", MEMBER_TEXT, &request.expires, false},
        {"grants", MEMBER_ARRAY, &grants, false},
    };
    const char *secret;
    AccessToken token;

    if (!json_read_members(call->body, members, COUNT_OF(members), error))
        return false;
    if (json_array_size(grants) > TOKEN_GRANT_LIMIT) {
        error_fill(error, ERROR_TOO_LARGE, "a new token has more than the limit of %d grants", TOKEN_GRANT_LIMIT);
        return error_under_key(error, "grants");
    }
    for (size_t i = 0; i < json_array_size(grants); i++) {
        if (!decode_grant(json_array_get(grants, i), false, VECTOR_ADD(call->arena, &request.grants), error))
            return error_under_item(error, "grants", i);
    }
    if (!note_change(call, access_create_token(db, call->arena, &request, &token, &secret, error)))
        return false;
    call->subject = arena_printf(call->arena, "token %s", token.name);
    VECTOR_EACH (grant, &request.grants) {
        const char *object = grant->table != NULL ? grant->table : grant->schema;

        if (strlen(call->subject) < SUBJECT_LIMIT)
            call->subject = arena_printf(call->arena, "%s, %s on %s", call->subject, level_name(grant->level),
                                         object != NULL ? object : "the lake");
    }
    http_add_header(call->request, "Cache-Control", "no-store");
    write_token(out, &token, secret);
    return true;
}

bool revoke_token(Call *call, DbConnection *db, JsonWriter *out)
{
    AccessToken token;

    if (!note_change(call, access_revoke_token(db, call->arena, call->parameter, &token, &call->error)))
        return false;
    call->subject = arena_printf(call->arena, "token %s", token.name);
    write_token(out, &token, NULL);
    return true;
}

bool add_grant(Call *call, DbConnection *db, JsonWriter *out)
{
    GrantRequest request = {.caller = call->caller.name};
    Grant grant;

    if (!decode_grant(call->body, true, &request, &call->error) ||
        !note_change(call, access_add_grant(db, call->arena, call->rights, &request, &grant, &call->error)))
        return false;
    call->subject = describe_grant(call->arena, &grant);
    return write_grant(call, db, out, &grant);
}

bool remove_grant(Call *call, DbConnection *db, JsonWriter *out)
{
    Grant grant;
    int64_t id;

    if (!text_to_count(call->parameter, &id))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "a grant's id is a whole number");
    if (!note_change(call, access_remove_grant(db, call->arena, call->rights, id, &grant, &call->error)))
        return false;
    call->subject = describe_grant(call->arena, &grant);
    return write_grant(call, db, out, &grant);
}
