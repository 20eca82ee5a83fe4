#include "commands.h"

#include <string.h>

#include "cli/client/client.h"
#include "cli/command.h"
#include "cli/serve.h"
#include "tarn/base/text.h"

#define WITH(flag) FLAG_BIT(FLAG_##flag)
#define JOB_FLAGS (WITH(DRY_RUN) | WITH(WAIT))
#define REMOVING_JOB_FLAGS (JOB_FLAGS | WITH(OLDER_THAN) | WITH(YES))
#define OPTION_SCOPE_FLAGS (WITH(SCHEMA) | WITH(TABLE))
#define ABOUT_GRANTS                                                                                                   \
    "GRANT is LEVEL, LEVEL:schema:NAME or LEVEL:table:NAME, with read, write or admin for LEVEL. LEVEL alone is for "  \
    "the whole lake, and LEVEL:name:NAME is for whichever table has the name."

const CommandSpec COMMANDS[] = {
    {.name = "tables",
     .operands = "",
     .summary = "list the tables, with their rows and sizes",
     .flags = WITH(SCHEMA) | TIME_TRAVEL_FLAGS,
     .run = client_tables},
    {.name = "describe",
     .operands = "TABLE",
     .summary = "show a table's columns, layout and options",
     .flags = TIME_TRAVEL_FLAGS,
     .run = client_describe},
    {.name = "history",
     .operands = "[TABLE]",
     .summary = "list the snapshots, newest first",
     .flags = WITH(LIMIT) | TIME_TRAVEL_FLAGS,
     .run = client_history},
    {.name = "head",
     .operands = "TABLE",
     .summary = "show a table's first rows",
     .details = "It shows ten rows unless --limit says otherwise, and also takes --format csv.",
     .flags = WITH(LIMIT) | WITH(FILTER) | WITH(COLUMNS) | TIME_TRAVEL_FLAGS,
     .run = client_head},
    {.name = "plan",
     .operands = "TABLE",
     .summary = "list the files that a query must read",
     .flags = WITH(FILTER) | TIME_TRAVEL_FLAGS,
     .run = client_plan},
    {.name = "load",
     .operands = "TABLE FILE...",
     .summary = "load CSV, JSON, Arrow or Parquet files, creating the table if need be",
     .details =
         "Files on this machine are uploaded, each in a commit of its own, and - is standard input. Bucket URLs, "
         "and absolute paths that are not on this machine, are read by the server in one job and one commit. "
         "A FILE may be a quoted pattern. A file that the table has had before is skipped.",
     .flags = READING_FLAGS | WITH(RELOAD) | WITH(ON_SERVER) | JOB_FLAGS | COMMIT_FLAGS,
     .run = client_load},
    {.name = "clone",
     .operands = "TABLE NEW_TABLE",
     .summary = "make an independent copy of a table, without reading its rows",
     .flags = TIME_TRAVEL_FLAGS | COMMIT_FLAGS,
     .run = client_clone},
    {.name = "publish",
     .operands = "CLONE TABLE",
     .summary = "give a table the rows and columns of its clone",
     .details = "It is refused if the table has changed since it was cloned.",
     .flags = WITH(DROP) | COMMIT_FLAGS | WITH(YES),
     .run = client_publish},
    {.name = "restore",
     .operands = "TABLE",
     .summary = "put a table back as it was at --snapshot, --timestamp or --tag",
     .details = "One of those three flags is needed. It tells this command from the one that restores a backup.",
     .flags = TIME_TRAVEL_FLAGS | COMMIT_FLAGS | WITH(YES),
     .run = client_restore},
    {.name = "revert",
     .operands = "TABLE SNAPSHOT",
     .summary = "take back one snapshot's changes to a table, and keep the later ones",
     .flags = COMMIT_FLAGS | WITH(YES),
     .run = client_revert},
    {.name = "outcome",
     .operands = "KEY",
     .summary = "find out whether a commit whose reply was lost has landed",
     .details = "The exit status is 0 if it has, and 1 if it has not.",
     .run = client_outcome},
    {.name = "tag", .verb = "list", .operands = "", .summary = "list the tags", .run = client_tag_list},
    {.name = "tag",
     .verb = "create",
     .operands = "NAME",
     .summary = "name a snapshot, by default the newest, and keep it from expiring",
     .flags = TIME_TRAVEL_FLAGS | WITH(REPLACE) | COMMIT_FLAGS,
     .run = client_tag_create},
    {.name = "tag",
     .verb = "drop",
     .operands = "TAG",
     .summary = "remove a tag",
     .flags = COMMIT_FLAGS | WITH(YES),
     .run = client_tag_drop},
    {.name = "job",
     .verb = "list",
     .operands = "[TABLE]",
     .summary = "list the jobs, newest first",
     .flags = WITH(LIMIT),
     .run = client_job_list},
    {.name = "job",
     .verb = "show",
     .operands = "ID",
     .summary = "show a job's state and result",
     .run = client_job_show},
    {.name = "job", .verb = "wait", .operands = "ID", .summary = "wait for a job to end", .run = client_job_wait},
    {.name = "job",
     .verb = "cancel",
     .operands = "ID",
     .summary = "stop a job after its current step",
     .run = client_job_cancel},
    {.name = "job",
     .verb = "flush",
     .operands = "[TABLE]",
     .summary = "move inlined rows into Parquet files",
     .flags = JOB_FLAGS,
     .run = client_job_start},
    {.name = "job",
     .verb = "compact",
     .operands = "[TABLE]",
     .summary = "merge small files",
     .flags = JOB_FLAGS | WITH(PURGE) | WITH(YES),
     .run = client_job_start},
    {.name = "job",
     .verb = "expire",
     .operands = "",
     .summary = "remove old snapshots",
     .flags = REMOVING_JOB_FLAGS,
     .run = client_job_start},
    {.name = "job",
     .verb = "cleanup",
     .operands = "[TABLE]",
     .summary = "remove the files that no snapshot needs any more",
     .flags = REMOVING_JOB_FLAGS | WITH(MAX_REMOVALS),
     .run = client_job_start},
    {.name = "job",
     .verb = "orphans",
     .operands = "[TABLE]",
     .summary = "remove the files that the catalog does not know",
     .flags = REMOVING_JOB_FLAGS | WITH(MAX_REMOVALS),
     .run = client_job_start},
    {.name = "job",
     .verb = "check",
     .operands = "[TABLE]",
     .summary = "look for damage, and change nothing",
     .flags = WITH(WAIT),
     .run = client_job_start},
    {.name = "grant",
     .verb = "list",
     .operands = "",
     .summary = "list the grants",
     .flags = WITH(SCHEMA) | WITH(TABLE),
     .run = client_grant_list},
    {.name = "grant",
     .verb = "add",
     .operands = "GRANT [TOKEN]",
     .summary = "give a right to the token of this name, or to a --claim",
     .details = ABOUT_GRANTS,
     .flags = WITH(CLAIM),
     .run = client_grant_add},
    {.name = "grant",
     .verb = "revoke",
     .operands = "ID",
     .summary = "remove a grant",
     .flags = WITH(YES),
     .run = client_grant_revoke},
    {.name = "token",
     .verb = "list",
     .operands = "",
     .summary = "list the tokens and their grants",
     .run = client_token_list,
     .run_directly = command_token,
     .takes_settings = true},
    {.name = "token",
     .verb = "create",
     .operands = "NAME",
     .summary = "print a new API token",
     .details = ABOUT_GRANTS,
     .flags = WITH(GRANT) | WITH(EXPIRES),
     .run = client_token_create,
     .run_directly = command_token,
     .takes_settings = true},
    {.name = "token",
     .verb = "revoke",
     .operands = "TOKEN",
     .summary = "remove the token of this name",
     .flags = WITH(YES),
     .run = client_token_revoke,
     .run_directly = command_token,
     .takes_settings = true},
    {.name = "option",
     .verb = "list",
     .operands = "",
     .summary = "list the options of the lake, or of a table",
     .flags = WITH(TABLE),
     .run = client_option_list},
    {.name = "option",
     .verb = "set",
     .operands = "OPTION VALUE",
     .summary = "set an option of the lake, a schema or a table",
     .flags = OPTION_SCOPE_FLAGS | COMMIT_FLAGS | WITH(YES),
     .run = client_option_set},
    {.name = "option",
     .verb = "reset",
     .operands = "OPTION",
     .summary = "give an option its default again",
     .flags = OPTION_SCOPE_FLAGS | COMMIT_FLAGS | WITH(YES),
     .run = client_option_set},

    {.name = "serve",
     .operands = "",
     .summary = "serve the lakes of --data-dir DIR, --database URL or --config FILE",
     .details =
         "Each flag has a variable, such as TARN_CACHE_SIZE, and a key in the file, such as cache_size. Flags beat "
         "the environment, which beats the file.",
     .run_directly = command_serve,
     .takes_settings = true},
    {.name = "check",
     .operands = "[TABLE]",
     .summary = "look for damage, and change nothing",
     .flags = WITH(FORMAT) | WITH(LAKE),
     .run_directly = command_check,
     .takes_settings = true},
    {.name = "backup",
     .operands = "DIR",
     .summary = "dump the catalog into a new folder",
     .flags = WITH(LAKE),
     .run_directly = command_backup,
     .takes_settings = true},
    {.name = "restore",
     .operands = "DIR",
     .summary = "restore such a folder; --replace gives up a lake that is there",
     .flags = WITH(REPLACE) | WITH(LAKE),
     .run_directly = command_restore,
     .takes_settings = true},
    {.name = "claim",
     .operands = "",
     .summary = "hand the data path to this lake",
     .flags = WITH(MOVED_TO) | WITH(LAKE),
     .run_directly = command_claim,
     .takes_settings = true},
    {.name = "routes", .operands = "", .summary = "list the HTTP routes", .run_directly = command_routes},
    {0},
};

bool command_is_named(const CommandSpec *command, const char *name, const char *verb)
{
    return text_equal(command->name, name) && (verb == NULL || text_equal(command->verb, verb));
}

FlagSet command_flags(const CommandSpec *command)
{
    return command->flags | (command->run != NULL ? CLIENT_FLAGS : 0);
}

const char *command_title(Arena *arena, const CommandSpec *command)
{
    return command->verb == NULL ? command->name : arena_printf(arena, "%s %s", command->name, command->verb);
}

const char *command_synopsis(Arena *arena, const CommandSpec *command)
{
    return arena_printf(arena, "tarn %s%s%s", command_title(arena, command), command->operands[0] == '\0' ? "" : " ",
                        command->operands);
}

const char *command_operand(Arena *arena, const CommandSpec *command, size_t position, bool *is_optional)
{
    const char *at = command->operands;

    for (size_t i = 0; *at != '\0'; i++) {
        size_t size = strcspn(at, " ");

        if (i == position || at[size - 1] == '.') {
            *is_optional = *at == '[' || i < position;
            at += *at == '[';
            return arena_copy_bytes(arena, (Bytes){at, strcspn(at, " ].")});
        }
        at += size + (at[size] == ' ');
    }
    return NULL;
}
