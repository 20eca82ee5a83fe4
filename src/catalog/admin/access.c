/* Listing and changing tokens and grants. The auth module makes the changes. */
#include "tarn/catalog/access.h"

#include "checks.h"
#include "tarn/auth/access.h"

/* The cache is invalidated after a failure too, because a change whose outcome is unknown may have been made. */
static void end_change(const CatalogSession *session, DbConnection *db)
{
    db_release(db);
    if (session->lake->grant_cache != NULL)
        grant_cache_invalidate(session->lake->grant_cache);
}

static bool read_tokens(DbConnection *db, Arena *arena, const PageRequest *request, TokenPage *page, Error *error)
{
    AccessTokens *tokens = &page->tokens;
    int64_t limit = page_limit(request);
    bool has_tables;

    if (!db_has_access_tables(db, &has_tables, error))
        return false;
    if (has_tables)
        db_read_tokens(db, arena, request->cursor.start, limit + 1, tokens);
    if (!db_flush(db, error))
        return false;
    page->next_id = (int64_t)tokens->count > limit ? tokens->items[--tokens->count].id : NONE;
    VECTOR_EACH (token, tokens)
        token->secret_hash = NULL;
    return true;
}

bool catalog_list_tokens(const CatalogSession *session, const PageRequest *request, TokenPage *page, Error *error)
{
    DbConnection *db;

    *page = (TokenPage){0};
    if (!admin_check_lake_admin(session, error) || !session_borrow_db(session, &db, error))
        return false;
    bool listed = read_tokens(db, session->arena, request, page, error);

    db_release(db);
    return listed;
}

bool catalog_create_token(const CatalogSession *session, const TokenRequest *request, AccessToken *token,
                          const char **secret, Error *error)
{
    DbConnection *db;

    if (!admin_check_lake_admin(session, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    TokenRequest attributed = *request;

    attributed.granted_by = session->caller.name;
    bool created = access_create_token(db, session->arena, &attributed, token, secret, error);

    end_change(session, db);
    token->secret_hash = NULL;
    return created;
}

bool catalog_revoke_token(const CatalogSession *session, const char *name, AccessToken *token, Error *error)
{
    DbConnection *db;

    if (!admin_check_lake_admin(session, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    bool revoked = access_revoke_token(db, session->arena, name, token, error);

    end_change(session, db);
    token->secret_hash = NULL;
    return revoked;
}

/* Fills in the rest of `info` from its grant. */
static bool name_object(DbConnection *db, Arena *arena, GrantInfo *info, Error *error)
{
    ObjectLabel label;

    info->object_name = NULL;
    info->is_dropped = false;
    if (grant_object_id(&info->grant) == NONE)
        return true;
    if (!db_label_grant(db, arena, &info->grant, &label, error))
        return false;
    info->object_name = label.name;
    info->is_dropped = label.dropped;
    return true;
}

/* A right has only an id, which is taken for a table's first and for a schema's otherwise. */
static bool describe_right(DbConnection *db, Arena *arena, ObjectRight right, GrantInfo *info, Error *error)
{
    info->grant = (Grant){.id = NONE, .level = right.level, .token_id = NONE, .schema_id = NONE, .table_id = right.id};
    if (!name_object(db, arena, info, error))
        return false;
    if (info->object_name != NULL)
        return true;
    info->grant.table_id = NONE;
    info->grant.schema_id = right.id;
    return name_object(db, arena, info, error);
}

static bool describe_name_right(DbConnection *db, Arena *arena, NameRight right, GrantInfo *info, Error *error)
{
    info->grant = (Grant){.id = NONE,
                          .level = right.level,
                          .token_id = NONE,
                          .schema_id = right.schema_id,
                          .table_id = NONE,
                          .table_name = right.name};
    return name_object(db, arena, info, error);
}

bool catalog_list_own_grants(const CatalogSession *session, GrantInfos *grants, Error *error)
{
    const Rights *rights = session->rights != NULL ? session->rights : &(Rights){.lake = LEVEL_ADMIN};
    Arena *arena = session->arena;
    DbConnection *db;

    *grants = (GrantInfos){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    db_begin_read(db);
    bool listed = db_flush(db, error) &&
                  (rights->lake == LEVEL_NONE ||
                   describe_right(db, arena, (ObjectRight){NONE, rights->lake}, VECTOR_ADD(arena, grants), error));

    for (size_t i = 0; listed && i < rights->objects.count; i++)
        listed = describe_right(db, arena, rights->objects.items[i], VECTOR_ADD(arena, grants), error);
    for (size_t i = 0; listed && i < rights->names.count; i++)
        listed = describe_name_right(db, arena, rights->names.items[i], VECTOR_ADD(arena, grants), error);
    db_release(db);
    return listed;
}

static bool read_grants(const CatalogSession *session, DbConnection *db, const GrantListRequest *request,
                        GrantPage *page, Error *error)
{
    const GrantRequest named = {.schema = request->schema, .table = request->table};
    Arena *arena = session->arena;
    Grants grants = {0};
    Grant object;
    bool has_tables;

    db_begin_read(db);
    if (!access_find_object(db, arena, session->rights, &named, &object, error) ||
        !db_has_access_tables(db, &has_tables, error))
        return false;
    if (has_tables)
        db_read_grants(db, arena, grant_object_id(&object), request->page.cursor.start, page_limit(&request->page) + 1,
                       &grants);
    if (!db_flush(db, error))
        return false;
    page->next_id = (int64_t)grants.count > page_limit(&request->page) ? grants.items[--grants.count].id : NONE;
    VECTOR_EACH (grant, &grants) {
        GrantInfo *info = VECTOR_ADD(arena, &page->grants);

        info->grant = *grant;
        if (!name_object(db, arena, info, error))
            return false;
    }
    return true;
}

bool catalog_list_grants(const CatalogSession *session, const GrantListRequest *request, GrantPage *page, Error *error)
{
    DbConnection *db;

    *page = (GrantPage){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    bool listed = read_grants(session, db, request, page, error);

    db_release(db);
    return listed;
}

bool catalog_add_grant(const CatalogSession *session, const GrantRequest *request, GrantInfo *grant, Error *error)
{
    DbConnection *db;

    if (!admin_borrow_db_to_write(session, &db, error))
        return false;
    /* A caller who may not grant this takes no lock, and leaves the cache alone. */
    if (!access_find_object(db, session->arena, session->rights, request, &grant->grant, error)) {
        db_release(db);
        return false;
    }
    bool added =
        access_add_grant(db, session->arena, session->rights, session->caller.name, request, &grant->grant, error) &&
        name_object(db, session->arena, grant, error);

    end_change(session, db);
    return added;
}

bool catalog_remove_grant(const CatalogSession *session, int64_t id, GrantInfo *grant, Error *error)
{
    DbConnection *db;

    if (!admin_borrow_db_to_write(session, &db, error))
        return false;
    bool removed = access_remove_grant(db, session->arena, session->rights, id, &grant->grant, error) &&
                   name_object(db, session->arena, grant, error);

    end_change(session, db);
    return removed;
}
