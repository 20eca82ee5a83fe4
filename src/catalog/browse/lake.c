/* The description of a lake, and its tags. */
#include "read.h"
#include "tarn/commit/ownership.h"
#include "tarn/db/define.h"
#include "tarn/db/list.h"

bool catalog_describe_lake(const CatalogSession *session, LakeDescription *description, Error *error)
{
    const LakeHandle *lake = session->lake;
    Ownership *ownership = lake->context.ownership;
    ReadTransaction transaction;
    ListedOptions options;

    if (!browse_connect(session, &transaction, error))
        return false;
    read_transaction_queue_begin(&transaction, NULL);
    db_read_options(transaction.db, session->arena, NONE, NONE, &options);
    db_end_read(transaction.db);
    bool is_read = read_transaction_await_begin(&transaction, error);

    db_release(transaction.db);
    /* Reading the head also finds out whether the format has been migrated. */
    *description = (LakeDescription){
        .format_version = database_format_version(lake->database),
        .is_encrypted = database_is_encrypted(lake->database),
        .owns_data_path = ownership == NULL ? TRUTH_UNKNOWN : ownership_is_owner(ownership),
        .head = transaction.head,
        .options = options,
    };
    return is_read;
}

bool catalog_list_tags(const CatalogSession *session, const PageRequest *page, TagList *list, Error *error)
{
    int64_t offset = MAX_OF(page->cursor.start, 0);
    int64_t limit = page_limit(page);
    DbConnection *db;

    if (!rights_cover_lake(session->rights, LEVEL_READ))
        return rights_refuse(LEVEL_READ, "lake", lake_name(session->lake), error);
    if (!session_borrow_db(session, &db, error))
        return false;
    bool listed = db_list_tags(db, session->arena, offset, limit + 1, &list->tags, error);

    db_release(db);
    list->next = (PageCursor){.start = NONE};
    if (listed && (int64_t)list->tags.count > limit) {
        list->tags.count--;
        list->next.start = offset + limit;
    }
    return listed;
}
