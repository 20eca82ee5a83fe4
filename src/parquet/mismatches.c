#include "mismatches.h"

#include <string.h>

#include "tarn/base/buffer.h"

/* Leaves room in an error's message for the caller to put the file's path first. */
#define MESSAGE_BUDGET 1600
#define PUNCTUATION_SIZE 4

/* Explains the first mismatches, for as long as that leaves room to name all the others. */
static void write_list(Buffer *out, const Mismatches *mismatches)
{
    size_t names_to_come = 0;
    bool explains = true;

    for (size_t i = 0; i < mismatches->list.count; i++)
        names_to_come += strlen(mismatches->list.items[i].column) + PUNCTUATION_SIZE;
    for (size_t i = 0; i < mismatches->list.count; i++) {
        const Mismatch *mismatch = &mismatches->list.items[i];

        if (i > 0 && out->size + strlen(mismatch->column) > MESSAGE_BUDGET) {
            buffer_printf(out, " and %zu more", mismatches->list.count - i);
            return;
        }
        bool explained = explains;

        explains = i == 0 || (explains && out->size + names_to_come + strlen(mismatch->reason) < MESSAGE_BUDGET);
        if (i > 0)
            buffer_add_text(out, explains ? "; " : explained ? "; also " : ", ");
        buffer_printf(out, "\"%s\"", mismatch->column);
        if (explains)
            buffer_printf(out, " %s", mismatch->reason);
        names_to_come -= strlen(mismatch->column) + PUNCTUATION_SIZE;
    }
}

bool mismatches_report(const Mismatches *mismatches, Error *error)
{
    size_t count = mismatches->list.count;
    Buffer text = {0};

    write_list(&text, mismatches);
    error_fill(error, ERROR_SCHEMA_MISMATCH, "%zu %s not fit the table: %s", count,
               count == 1 ? "column does" : "columns do", buffer_text(&text));
    text.size = 0;
    if (mismatches->has_missing)
        buffer_add_text(&text, "; \"allow_missing\": true accepts a file that lacks columns");
    if (mismatches->has_extra)
        buffer_add_text(&text, "; \"ignore_extra_columns\": true leaves out columns that the table lacks");
    if (mismatches->has_other)
        buffer_add_text(&text, "; a job of type \"load\" rewrites the file to suit the table, if no value changes");
    error_fill_hint(error, "%s", buffer_text(&text) + strlen("; "));
    buffer_free(&text);
    return false;
}
