/* The list of tags. They have no history, so a later page shows them as they are by then. */
#include "api/handlers.h"
#include "common.h"
#include "tarn/db/define.h"

bool read_tags(Call *call, DbConnection *db, JsonWriter *out)
{
    ListPage page;
    Tags tags;

    if (!page_begin(call, NULL, &page))
        return false;
    int64_t offset = MAX_OF(page.start, 0);

    if (!db_list_tags(db, call->arena, offset, page.limit + 1, &tags, &call->error))
        return false;
    bool has_more = (int64_t)tags.count > page.limit;

    tags.count -= has_more;
    page.snapshot = 0;
    json_begin_object(out);
    json_begin_member_array(out, "tags");
    VECTOR_EACH (tag, &tags) {
        json_begin_object(out);
        json_write_member_text(out, "name", tag->name);
        json_write_member_int(out, "snapshot", tag->snapshot);
        json_end_object(out);
    }
    json_end_array(out);
    page_write_token(call, out, &page, has_more ? offset + page.limit : NONE);
    json_end_object(out);
    return true;
}
