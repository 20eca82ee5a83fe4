/* tarn check. It needs no server, and only the right to read. */
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "settings.h"
#include "tarn/base/text.h"

enum {
    FLAG_TABLE,
    FLAG_FORMAT
};

/* Names and paths are other people's text, and a terminal would obey their control characters. */
static void print_member(const json_t *object, const char *before, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    if (text != NULL)
        fputs(before, stdout);
    for (; text != NULL && *text != '\0'; text++)
        putchar((unsigned char)*text < ' ' ? '?' : *text);
}

static int64_t count_of(const json_t *result, const char *key)
{
    return json_integer_value(json_object_get(result, key));
}

static void print_reasons(const json_t *result, const char *key, const char *heading)
{
    json_t *notes = json_object_get(result, key);

    for (size_t i = 0; i < json_array_size(notes); i++) {
        fputs(heading, stdout);
        print_member(json_array_get(notes, i), " in ", "table");
        print_member(json_array_get(notes, i), ": ", "reason");
        putchar('\n');
    }
}

static void print_result(const json_t *result)
{
    json_t *findings = json_object_get(result, "findings");

    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);

        print_member(finding, "", "kind");
        print_member(finding, " in ", "table");
        print_member(finding, ": ", "message");
        print_member(finding, "\n  file: ", "path");
        print_member(finding, "\n  to do: ", "advice");
        putchar('\n');
    }
    print_reasons(result, "skipped", "not checked");
    print_reasons(result, "failures", "failed");
    printf("tables: %" PRId64 ", files: %" PRId64 ", findings: %" PRId64 "\n", count_of(result, "tables_checked"),
           count_of(result, "files_checked"), count_of(result, "finding_count"));
}

static bool check(Command *command, const char *table, const char **text, json_t **result, Error *error)
{
    const LakeOptions *lake = command->lake;
    Buffer written = {0};
    Grant object;

    if (!access_find_object(command->db, command->arena, NULL, &(GrantRequest){.table = table}, &object, error))
        return false;
    Storage *storage = storage_new(&(LocationOptions){database_data_path(command->database), &lake->s3});
    LakeContext context = {
        .name = lake->name, .options = &lake->maintenance, .database = command->database, .storage = storage};

    VECTOR_EACH (path, &lake->allowed_paths)
        storage_add_location(storage, &(LocationOptions){*path, &lake->s3});
    bool checked = job_check_now(&context, command->db, object.table_id, &written, error);

    storage_free(storage);
    *text = buffer_finish(&written, command->arena);
    return checked && json_parse(command->arena, bytes_of(*text), SIZE_MAX, result, error);
}

int command_check(Arena *arena, int count, char **arguments)
{
    CommandFlag flags[] = {[FLAG_TABLE] = {.name = "table"}, [FLAG_FORMAT] = {.name = "format"}};
    bool as_json = false;
    const char *text;
    json_t *result;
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
                         &text, &result, &error);

    command_close(&command);
    if (!checked)
        return command_report(&error, EXIT_FAILURE);
    if (as_json)
        puts(text);
    else
        print_result(result);
    return count_of(result, "finding_count") + count_of(result, "failure_count") == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
