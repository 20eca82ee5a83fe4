#include "misfits.h"

#include <string.h>

#include "tarn/base/buffer.h"

/* Leaves room in an error's message for the caller to put the file's path first. */
#define MESSAGE_BUDGET 1600
#define PUNCTUATION_SIZE 4

/* Explains the first misfits, for as long as that leaves room to name all the others. */
static void write_list(Buffer *out, const Misfits *misfits)
{
    size_t names_to_come = 0;
    bool explains = true;

    for (size_t i = 0; i < misfits->list.count; i++)
        names_to_come += strlen(misfits->list.items[i].column) + PUNCTUATION_SIZE;
    for (size_t i = 0; i < misfits->list.count; i++) {
        const Misfit *misfit = &misfits->list.items[i];

        if (i > 0 && out->size + strlen(misfit->column) > MESSAGE_BUDGET) {
            buffer_printf(out, " and %zu more", misfits->list.count - i);
            return;
        }
        bool explained = explains;

        explains = i == 0 || (explains && out->size + names_to_come + strlen(misfit->reason) < MESSAGE_BUDGET);
        if (i > 0)
            buffer_add_text(out, explains ? "; " : explained ? "; also " : ", ");
        buffer_printf(out, "\"%s\"", misfit->column);
        if (explains)
            buffer_printf(out, " %s", misfit->reason);
        names_to_come -= strlen(misfit->column) + PUNCTUATION_SIZE;
    }
}

bool misfits_report(const Misfits *misfits, Error *error)
{
    size_t count = misfits->list.count;
    Buffer text = {0};

    write_list(&text, misfits);
    error_fill(error, ERROR_SCHEMA_MISMATCH, "%zu %s not fit the table: %s", count,
               count == 1 ? "column does" : "columns do", buffer_text(&text));
    text.size = 0;
    if (misfits->has_missing)
        buffer_add_text(&text, "; \"allow_missing\": true accepts a file that lacks columns");
    if (misfits->has_extra)
        buffer_add_text(&text, "; \"ignore_extra_columns\": true leaves out columns that the table lacks");
    if (misfits->has_other)
        buffer_add_text(&text, "; rewrite the file to suit the table, or import it into a table of its own");
    error_fill_hint(error, "%s", buffer_text(&text) + strlen("; "));
    buffer_free(&text);
    return false;
}
