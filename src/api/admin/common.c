/* Times, pages and errors, as the administrative routes write them. */
#include "common.h"

#include "tarn/lake/json.h"

void admin_write_time(JsonWriter *out, const char *key, int64_t time)
{
    json_write_key(out, key);
    if (time == NONE || time == FOREVER)
        json_write_null(out);
    else
        time_write_json(out, time);
}

bool admin_begin_page(Call *call, const char *other, ListPage *page)
{
    const char *table = call_query(call, "table");
    const char *value = other == NULL ? NULL : call_query(call, other);

    return page_begin(call, arena_printf(call->arena, "%s/%s", table == NULL ? "" : table, value == NULL ? "" : value),
                      page);
}

bool admin_fail_in_query(Call *call)
{
    call->error.pointer[0] = '\0';
    return false;
}
