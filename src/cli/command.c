/* Reading a command's arguments, and opening the lake that they choose. */
#include "command.h"

#include <stdio.h>
#include <string.h>

#include "cli/terminal/text.h"
#include "tarn/base/text.h"

int command_report(const Error *error, int status)
{
    const char *end = strchrnul(error->message, '\n');

    terminal_line(stderr, "tarn: %.*s", (int)(end - error->message), error->message);
    /* A message may end in some lines of PostgreSQL's log. */
    while (*end != '\0') {
        const char *line = end + 1;

        end = strchrnul(line, '\n');
        terminal_line(stderr, "%.*s", (int)(end - line), line);
    }
    if (error->hint[0] != '\0')
        terminal_line(stderr, "hint: %s", error->hint);
    return status;
}

const char *command_value(const CommandFlag *flag)
{
    return flag->values.count == 0 ? NULL : flag->values.items[flag->values.count - 1];
}

static bool is_flag(const char *argument, const CommandFlag *flag)
{
    return text_starts_with(argument, "--") &&
           bytes_compare((Bytes){argument + 2, strcspn(argument + 2, "=")}, bytes_of(flag->name)) == 0;
}

static bool choose_lake(Command *command, const char *name, Error *error)
{
    Buffer names = {0};

    VECTOR_EACH (lake, &command->config.catalog.lakes) {
        if (name == NULL ? command->config.catalog.lakes.count == 1 : text_same_name(lake->name, name))
            command->lake = lake;
        buffer_printf(&names, "%s%s", names.size == 0 ? "" : ", ", lake->name);
    }
    const char *listed = buffer_finish(&names, command->arena);

    return command->lake != NULL || error_set(error, ERROR_INVALID_REQUEST, "give --lake, with one of: %s", listed);
}

bool command_parse(Arena *arena, int count, char **arguments, CommandFlag *flags, size_t flag_count, Command *command,
                   Error *error)
{
    VECTOR(char *) settings = {0};
    CommandFlag lake = {.name = "lake"};
    int i = 0;

    *command = (Command){.arena = arena};
    for (; i < count && arguments[i][0] != '-'; i++)
        *VECTOR_ADD(arena, &command->words) = arguments[i];
    for (; i < count; i++) {
        CommandFlag *flag = is_flag(arguments[i], &lake) ? &lake : NULL;
        const char *equals = strchr(arguments[i], '=');

        for (size_t j = 0; j < flag_count; j++)
            flag = is_flag(arguments[i], &flags[j]) ? &flags[j] : flag;
        if (flag == NULL)
            *VECTOR_ADD(arena, &settings) = arguments[i];
        else if (equals != NULL || (i + 1 < count && !text_starts_with(arguments[i + 1], "--")))
            *VECTOR_ADD(arena, &flag->values) = equals != NULL ? equals + 1 : arguments[++i];
        else
            return error_set(error, ERROR_INVALID_REQUEST, "--%s needs a value", flag->name);
    }
    /* Nothing listens, so the address in a configuration file is no concern. */
    *VECTOR_ADD(arena, &settings) = "--listen=localhost:0";
    return config_load(arena, (int)settings.count, settings.items, &command->config, error) &&
           choose_lake(command, command_value(&lake), error);
}

bool command_find_database(Command *command, Error *error)
{
    LakeOptions *lake = command->lake;

    log_set_level(command->config.log_level);
    if (lake->database == NULL) {
        if (!postgres_start_or_join(command->config.data_dir, &command->postgres, error))
            return false;
        lake->database = postgres_connection_string(command->postgres);
        lake->data_path = postgres_data_path(command->postgres);
        lake->data_dir = postgres_data_dir(command->postgres);
    }
    return true;
}

bool command_open(Command *command, Error *error)
{
    const LakeOptions *lake = command->lake;

    if (!command_find_database(command, error))
        return false;
    DatabaseOptions options = {.url = lake->database,
                               .metadata_schema = lake->metadata_schema,
                               .data_path = lake->data_path,
                               .format_version = lake->format_version,
                               .read_only = lake->read_only,
                               .moves_data_path = lake->data_dir != NULL,
                               .is_brief = true};

    /* The Tarn that is running may see the folder under another name, as in a container. */
    if (command->postgres != NULL && postgres_was_joined(command->postgres)) {
        options.data_path = NULL;
        options.moves_data_path = false;
    }
    if (command->new_data_path != NULL) {
        options.data_path = command->new_data_path;
        options.moves_data_path = true;
    }
    options.needs_lake = command->needs_lake;
    return database_open(&options, &command->database, error) && db_acquire(command->database, &command->db, error);
}

void command_close(Command *command)
{
    if (command->db != NULL)
        db_release(command->db);
    if (command->database != NULL)
        database_close(command->database);
    if (command->postgres != NULL)
        postgres_stop(command->postgres);
}
