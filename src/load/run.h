/* One attempt at a load, and its steps in the order in which they run. */
#ifndef TARN_LOAD_RUN_H
#define TARN_LOAD_RUN_H

#include "tarn/lake/loaded_files.h"
#include "tarn/load.h"
#include "tarn/parquet.h"

typedef enum {
    SOURCE_CSV,
    SOURCE_FOLDER, /* a Hive-style folder of the path */
    SOURCE_JSON,
    SOURCE_PARQUET,
} SourceKind;

/* A column or field as the input has it. */
typedef struct SourceColumn {
    const char *name;
    SourceKind kind;
    Type type;          /* text is varchar, and so is any JSON but an object or an array */
    bool is_utc;        /* a timestamp_ns that the file calls a timestamptz */
    bool is_all_null;   /* the footer says so */
    int64_t classes;    /* of CSV: those of all its values, as far as a quick look could tell */
    TextList spellings; /* of a JSON key, which differ in case */
    VECTOR(struct SourceColumn) children;
} SourceColumn;

/* `likely` is where to look first. NULL if there is none. */
const SourceColumn *source_find_child(const SourceColumn *parent, const char *name, size_t likely);

typedef struct {
    char delimiter;
    bool has_header, has_crlf;
    bool quotes_all;  /* so that "" is as much a NULL as an empty field */
    bool has_spaces;  /* one after each delimiter, which is not part of the value */
    int64_t offset;   /* of the first row after the header */
    int64_t line;     /* likewise */
    TextList fields;  /* for each field of a row its column's name, or NULL if it must be empty */
    bool is_readable; /* by DuckDB as it is, as far as Tarn has seen */
} CsvLayout;

typedef struct {
    const char *path;   /* NULL for an upload */
    LoadedFile loaded;  /* without a name if it is not to be remembered */
    const char *staged; /* its name in the work folder */
    const char *name;   /* there too: what DuckDB reads, which may be unpacked or rewritten */
    RowFormat format;
    SourceColumn columns; /* of CSV and Parquet: the children are its columns */
    PathValues folders;
    CsvLayout csv;
    bool is_rewritten; /* as CSV that begins each row with its line, its fault and its text */
    size_t longest_row;
    int64_t row_count, size;
} LoadInput;

/* Inputs that one call in SQL can read. */
typedef struct {
    VECTOR(const LoadInput *) inputs;
    SourceColumn columns; /* the inputs' own, and then their folders */
} InputGroup;

typedef struct {
    const char *name; /* in the work folder */
    TextList partition_values;
    FileSpec spec; /* its path is the one in the lake */
    bool may_be_stored;
} LoadOutput;

typedef struct {
    Value *values; /* row after row */
    size_t row_count, width;
} DuckdbAnswer;

typedef struct {
    const LoadContext *lake;
    LoadTask *task;
    const LoadOptions *options;
    Arena *arena;
    LoadOutcome outcome;

    /* The table, as it was at the task's head. One that does not exist yet has no history, and only a name and a
     * folder. */
    int64_t last_column_id;
    Table table;
    ListedOptions table_options;

    const char *program;
    DuckdbFolder folder;
    const char *phase;
    VECTOR(LoadInput) inputs;
    VECTOR(InputGroup) groups;

    /* The columns after the load, and the operations that make them so. */
    const Column *columns;
    size_t column_count;
    VECTOR(Operation) changes;
    IdList guesses;      /* for each new column id, the classes of value that a sample allows, or NONE */
    bool is_ambiguous;   /* a new column has dates or numbers that need an option */
    bool is_sampled;     /* the types rest on the first rows, so writing must check that the others agree */
    bool finds_bad_rows; /* before it writes */
    bool has_negative_zero, saves_memory, sorts_plainly, may_inline;

    bool writes_back;
    int64_t writeback_at; /* on the monotonic clock */
    VECTOR(LoadOutput) outputs;
    DuckdbAnswer inlined_rows;
} LoadRun;

/* ---- run.c ---- */

/* Reports progress in the run's phase, and fails if the load is to stop. */
bool load_report(LoadRun *run, int64_t done, int64_t total, Error *error);
/* The rows of all inputs, bad ones included. */
int64_t load_count_rows(const LoadRun *run);
int64_t load_input_size(const LoadRun *run);

/* ---- table.c ---- */

bool load_read_table(LoadRun *run, DbConnection *db, Error *error);

/* ---- input/ ---- */

/* Lists the files that the caller may read and that are still to be loaded. */
bool inputs_find(LoadRun *run, const Storage **storage, Error *error);
/* Brings them into the work folder, and finds their formats, columns and numbers of rows. */
bool inputs_stage(LoadRun *run, const Storage *storage, Error *error);
/* Rewrites the CSV files that DuckDB has been reading as they are. */
bool inputs_rewrite(LoadRun *run, Error *error);
bool inputs_group(LoadRun *run, Error *error);
/* Fails with `conflict` if a file has been written to since it was found. */
bool inputs_check_unchanged(LoadRun *run, Error *error);
/* Puts the path, if it has one, and the line unless that is NONE, before the message. Always false. */
bool input_blame(const LoadInput *input, int64_t line, Error *error);

/* ---- columns.c, bad_rows.c, outputs.c, commit.c ---- */

bool columns_plan(LoadRun *run, Error *error);
/* Fills the outcome's bad rows, or fails on the first if they may not be skipped. */
bool bad_rows_find(LoadRun *run, Error *error);
/* Has DuckDB write the rows in the work folder, and checks that all are there. */
bool outputs_write(LoadRun *run, Error *error);
bool outputs_store(LoadRun *run, Error *error);
void outputs_remove(LoadRun *run);
/* Removes the stored outputs unless they have been, or may have been, committed. */
bool load_commit(LoadRun *run, Arena *result_arena, Error *error);

#endif
