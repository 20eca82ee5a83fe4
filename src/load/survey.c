/* The survey. DuckDB takes milliseconds to bind the SQL for a value's classes, so all columns go through one copy. */
#include "survey.h"

#include "load/sql/script.h"
#include "tarn/base/text.h"

#define SAMPLE_ROWS 2000

static size_t find_or_add(Arena *arena, TextList *texts, const char *wanted)
{
    VECTOR_EACH (text, texts) {
        if (text_equal(*text, wanted))
            return (size_t)(text - texts->items);
    }
    *VECTOR_ADD(arena, texts) = wanted;
    return texts->count - 1;
}

/* A row for each value, with its item's position and the position of its SQL among `tests`. */
static void add_values(Buffer *sql, const LoadRun *run, const SurveyItems *items, size_t first, size_t end,
                       TextList *tests)
{
    bool has_lists = false;

    for (size_t i = first; i < end; i++)
        has_lists |= items->items[i].value.is_list;
    buffer_printf(sql,
                  "SELECT item, test, %s(found) AS " SURVEYED " FROM (SELECT unnest(range(%zu, %zu)) AS item, unnest([",
                  has_lists ? "unnest" : "", first, end);
    for (size_t i = first; i < end; i++)
        buffer_printf(sql, "%zu, ", find_or_add(run->arena, tests, items->items[i].classes));
    buffer_add_text(sql, "]) AS test, unnest([");
    for (size_t i = first; i < end; i++) {
        SurveyedValue value = items->items[i].value;

        buffer_printf(sql, has_lists && !value.is_list ? "[%s], " : "%s, ", value.sql);
    }
    buffer_add_text(sql, "]) AS found FROM (FROM ");
    script_add_source(sql, run, items->items[first].group, false);
    buffer_printf(sql, run->is_sampled ? " LIMIT %d))" : "))", SAMPLE_ROWS);
}

bool survey_run(LoadRun *run, const SurveyItems *items, Error *error)
{
    TextList tests = {0};
    DuckdbAnswer answer;
    Buffer sql = {0};

    for (size_t first = 0, end = 0; first < items->count; first = end) {
        while (end < items->count && items->items[end].group == items->items[first].group)
            end++;
        buffer_add_text(&sql, first == 0 ? "FROM (" : "\nUNION ALL ");
        add_values(&sql, run, items, first, end, &tests);
    }
    buffer_add_text(&sql, ") SELECT item, coalesce(bit_or(CASE test");
    VECTOR_EACH (test, &tests)
        buffer_printf(&sql, " WHEN %td THEN %s", test - tests.items, *test);
    buffer_add_text(&sql, " END), 0)::BIGINT GROUP BY item");
    if (!script_ask(run, &sql, "nn", &answer, error))
        return false;
    for (size_t row = 0; row < answer.row_count; row++)
        *items->items[answer_number(&answer, row, 0)].found |= answer_number(&answer, row, 1);
    return true;
}
