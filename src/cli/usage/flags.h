/* The flags of the commands. Those of `tarn serve`, which also say where a database is, are settings instead. */
#ifndef TARN_CLI_USAGE_FLAGS_H
#define TARN_CLI_USAGE_FLAGS_H

#include "tarn/base/arena.h"

/* In the order in which help lists them. */
typedef enum {
    FLAG_SNAPSHOT,
    FLAG_TIMESTAMP,
    FLAG_TAG,
    FLAG_SCHEMA,
    FLAG_TABLE,
    FLAG_FILTER,
    FLAG_COLUMNS,
    FLAG_LIMIT,
    FLAG_INPUT_FORMAT,
    FLAG_CREATE,
    FLAG_MERGE_SCHEMA,
    FLAG_IGNORE_EXTRA_COLUMNS,
    FLAG_SKIP_BAD_ROWS,
    FLAG_HEADER,
    FLAG_SKIP_LINES,
    FLAG_DELIMITER,
    FLAG_NULL_TEXT,
    FLAG_DATE_FORMAT,
    FLAG_TIMESTAMP_FORMAT,
    FLAG_DECIMAL_SEPARATOR,
    FLAG_ENCODING,
    FLAG_RELOAD,
    FLAG_ON_SERVER,
    FLAG_DROP,
    FLAG_REPLACE,
    FLAG_OLDER_THAN,
    FLAG_MAX_REMOVALS,
    FLAG_PURGE,
    FLAG_DRY_RUN,
    FLAG_WAIT,
    FLAG_GRANT,
    FLAG_EXPIRES,
    FLAG_CLAIM,
    FLAG_MOVED_TO,
    FLAG_MESSAGE,
    FLAG_AUTHOR,
    FLAG_YES,
    FLAG_FORMAT,
    FLAG_URL,
    FLAG_LAKE,
    FLAG_TOKEN_FILE,
    FLAG_CA_FILE,
    FLAG_TIMEOUT,
    FLAG_COUNT,
} FlagId;

typedef uint64_t FlagSet;

#define FLAG_BIT(id) ((FlagSet)1 << (id))
#define FLAGS_FROM(first, last) (FLAG_BIT((last) + 1) - FLAG_BIT(first))
#define TIME_TRAVEL_FLAGS FLAGS_FROM(FLAG_SNAPSHOT, FLAG_TAG)
#define READING_FLAGS FLAGS_FROM(FLAG_INPUT_FORMAT, FLAG_ENCODING)
#define COMMIT_FLAGS FLAGS_FROM(FLAG_MESSAGE, FLAG_AUTHOR)
/* Every command for a running server takes these. */
#define CLIENT_FLAGS FLAGS_FROM(FLAG_FORMAT, FLAG_TIMEOUT)

typedef enum {
    TAKES_NOTHING, /* a switch, which --no-NAME and --NAME=false turn off */
    TAKES_TEXT,
    TAKES_TEXTS, /* it may be repeated */
    TAKES_COUNT,
} FlagKind;

typedef struct {
    const char *name;  /* without dashes */
    const char *alias; /* another name, or a letter that takes one dash */
    FlagKind kind;
    const char *placeholder; /* which also tells completion what to offer */
    const char *choices;     /* between blanks, for completion */
    bool is_on_by_default;   /* so help shows it as --no-NAME */
    const char *member;      /* its name in the API, if a request passes it on as it is */
    const char *help;
} FlagSpec;

extern const FlagSpec FLAGS[FLAG_COUNT];

/* As help shows it and as people type it: --limit, or --no-header. */
const char *flag_spelling(Arena *arena, FlagId id);

#endif
