/* The list of tags. They have no history, so a later page shows them as they are by then. */
#include "get_common.h"
#include "handlers.h"
#include "tarn/store/define.h"

bool read_tags(Call *call, Store *store, JsonWriter *out)
{
    Page page;
    Tags tags;

    if (!page_begin(call, NULL, &page))
        return false;
    int64_t offset = MAX_OF(page.start, 0);

    if (!store_list_tags(store, call->arena, offset, page.limit + 1, &tags, &call->error))
        return false;
    bool has_more = (int64_t)tags.count > page.limit;

    tags.count -= has_more;
    page.snapshot = 0;
    writer_begin_object(out);
    writer_member_array(out, "tags");
    VECTOR_EACH (tag, &tags) {
        writer_begin_object(out);
        writer_member_text(out, "name", tag->name);
        writer_member_int(out, "snapshot", tag->snapshot);
        writer_end_object(out);
    }
    writer_end_array(out);
    page_write_token(call, out, &page, has_more ? offset + page.limit : NONE);
    writer_end_object(out);
    return true;
}
