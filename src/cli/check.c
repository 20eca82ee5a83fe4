/* tarn check. It needs no server, and only the right to read. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/config/settings.h"
#include "cli/terminal/text.h"
#include "command.h"
#include "tarn/api/jobs.h"
#include "tarn/auth/access.h"
#include "tarn/base/text.h"
#include "tarn/maintain/jobs.h"

enum {
    FLAG_TABLE,
    FLAG_FORMAT
};

/* Names and paths are other people's text, and a terminal would obey their control characters. `text` may be NULL. */
static void print_text(Arena *arena, const char *before, const char *text)
{
    if (text == NULL)
        return;
    printf("%s%s", before, terminal_escape(arena, bytes_of(text)));
}

static void print_notes(Arena *arena, const char *heading, const JobNotes *notes)
{
    VECTOR_EACH (note, notes) {
        fputs(heading, stdout);
        print_text(arena, " in ", note->table);
        print_text(arena, ": ", note->reason);
        putchar('\n');
    }
}

static void print_result(Arena *arena, const JobResult *result)
{
    VECTOR_EACH (finding, &result->findings) {
        print_text(arena, "", finding->kind);
        print_text(arena, " in ", finding->table);
        print_text(arena, ": ", finding->message);
        print_text(arena, "\n  file: ", finding->path);
        print_text(arena, "\n  to do: ", finding->advice);
        putchar('\n');
    }
    print_notes(arena, "refused to Iceberg readers", &result->iceberg_refusals);
    print_notes(arena, "not checked", &result->skipped);
    print_notes(arena, "failed", &result->failures);
    printf("tables: %" PRId64 ", files: %" PRId64 ", findings: %" PRId64 "\n", result->counts[COUNT_TABLES_CHECKED],
           result->counts[COUNT_FILES_CHECKED], result->counts[COUNT_FINDINGS]);
}

static void print_json(const JobResult *result)
{
    Buffer text = {0};

    encode_job_result(&(JsonWriter){.out = &text}, JOB_CHECK, result);
    terminal_json(bytes_of(buffer_text(&text)));
    buffer_free(&text);
}

static bool check(Command *command, const char *table, JobResult *result, Error *error)
{
    const LakeOptions *lake = command->lake;
    Grant object;

    if (!access_find_object(command->db, command->arena, NULL, &(GrantRequest){.table = table}, &object, error))
        return false;
    Storage *storage = storage_open(database_data_path(command->database), &lake->storage);
    LakeContext context = {.name = lake->name,
                           .options = &lake->maintenance,
                           .iceberg = &lake->iceberg,
                           .database = command->database,
                           .storage = storage};
    bool checked = job_check_now(&context, command->db, command->arena, object.table_id, result, error);

    storage_free(storage);
    return checked;
}

int command_check(Arena *arena, int count, char **arguments)
{
    CommandFlag flags[] = {[FLAG_TABLE] = {.name = "table"}, [FLAG_FORMAT] = {.name = "format"}};
    bool as_json = false;
    JobResult result;
    Command command;
    Error error;

    if (!command_parse(arena, count, arguments, flags, COUNT_OF(flags), &command, &error) ||
        (flags[FLAG_FORMAT].values.count > 0 &&
         !parse_log_format(command_value(&flags[FLAG_FORMAT]), &as_json, &error)) ||
        (command.words.count + flags[FLAG_TABLE].values.count > 1 &&
         !error_set(&error, ERROR_INVALID_REQUEST, "give one table, or none")))
        return command_report(&error, EXIT_USAGE);
    command.lake->read_only = true;
    bool checked = command_open(&command, &error) &&
                   check(&command, command.words.count > 0 ? command.words.items[0] : command_value(&flags[FLAG_TABLE]),
                         &result, &error);

    command_close(&command);
    if (!checked)
        return command_report(&error, EXIT_FAILURE);
    if (as_json)
        print_json(&result);
    else
        print_result(arena, &result);
    return result.counts[COUNT_FINDINGS] + result.counts[COUNT_FAILURES] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
