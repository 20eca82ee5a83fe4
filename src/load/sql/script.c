/* Running a load's SQL, and reading its answers. */
#include "script.h"

#include <string.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/answers.h"
#include "tarn/duckdb/columns.h"

#define ANSWER_NAME "answer"
#define ANSWER_LIMIT (256 * MEBIBYTE)
/* Each thread needs this much of --job-memory, and this much input to be worth having. */
#define THREAD_MEMORY (256 * MEBIBYTE)
#define THREAD_INPUT (2 * MEBIBYTE)
#define WRITEBACK_MICROS 20000
#define JOB_NICENESS 5
#define SETTINGS "SET max_expression_depth = 10000;"
/* For rows that come partition by partition. */
#define SETTINGS_THAT_SAVE_MEMORY                                                                                      \
    " SET partitioned_write_max_open_files = 2; SET partitioned_write_flush_threshold = 1;"

const char *script_text(Arena *arena, const char *text)
{
    Buffer sql = {0};

    sql_write_constant(&sql, &(Column){.type.id = TYPE_VARCHAR}, &(Value){.bytes = bytes_of(text)});
    return buffer_finish(&sql, arena);
}

const char *script_name(Arena *arena, const char *name)
{
    Buffer sql = {0};

    buffer_add_quoted(&sql, name, '"');
    return buffer_finish(&sql, arena);
}

const char *script_type(Arena *arena, const Column *column)
{
    Buffer sql = {0};

    sql_write_type(&sql, column);
    return buffer_finish(&sql, arena);
}

size_t script_count_threads(const LoadRun *run)
{
    size_t useful = MIN_OF(run->lake->duckdb->memory / THREAD_MEMORY, (size_t)load_input_size(run) / THREAD_INPUT);
    long processors = sysconf(_SC_NPROCESSORS_ONLN);

    return run->saves_memory || useful < 2 || processors < 2 ? 1 : MIN_OF(useful, (size_t)processors);
}

/* An output that will be linked into the lake goes to disk while it is written, so that its fsync has little to do. */
static bool report(void *context, Error *error)
{
    LoadRun *run = context;
    int64_t now = clock_monotonic_micros();

    if (run->writes_back && now >= run->writeback_at) {
        duckdb_start_writeback(&run->folder, OUTPUT_FOLDER);
        run->writeback_at = now + WRITEBACK_MICROS + 10 * (clock_monotonic_micros() - now);
    }
    return load_report(run, 0, NONE, error);
}

bool script_run(LoadRun *run, Buffer *sql, size_t threads, Error *error)
{
    Buffer whole = {0};

    if (strstr(buffer_text(sql), "tarn_") != NULL)
        script_add_macros(&whole, run);
    buffer_add(&whole, sql->data, sql->size);
    buffer_free(sql);
    DuckdbScript script = {.program = run->program,
                           .settings = run->saves_memory ? SETTINGS SETTINGS_THAT_SAVE_MEMORY : SETTINGS,
                           .sql = {whole.data, whole.size},
                           .niceness = run->task->upload == NULL ? JOB_NICENESS : 0,
                           .threads = threads,
                           .poll = report,
                           .context = run,
                           .memory_ceiling = MAX_OF(2 * run->lake->duckdb->memory, THREAD_MEMORY)};
    bool has_run = duckdb_execute(&run->folder, &script, error);

    buffer_free(&whole);
    return has_run;
}

bool script_ask_for(LoadRun *run, Buffer *sql, const Column *columns, size_t count, DuckdbAnswer *answer, Error *error)
{
    ColumnList list = {0};
    Buffer copy = {0};
    Bytes text;

    for (size_t i = 0; i < count; i++)
        *VECTOR_ADD(run->arena, &list) = &columns[i];
    buffer_add_text(&copy, "COPY (SELECT ");
    sql_write_answer(&copy, run->arena, &list);
    buffer_printf(&copy, " FROM (%s) answer(", buffer_text(sql));
    buffer_free(sql);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&copy, "%s%s", i == 0 ? "" : ", ", script_name(run->arena, columns[i].name));
    buffer_add_text(&copy, ")) TO '" ANSWER_NAME "' (FORMAT csv, HEADER false);\n");
    if (!script_run(run, &copy, script_count_threads(run), error) ||
        !duckdb_read_file(&run->folder, ANSWER_NAME, ANSWER_LIMIT, &text, error))
        return false;
    size_t row_count = 0;

    for (size_t i = 0; i < text.size; i++)
        row_count += text.data[i] == '\n';
    *answer = (DuckdbAnswer){ARENA_ARRAY(run->arena, Value, row_count * count), row_count, count};
    for (size_t row = 0; row < row_count; row++) {
        if (!duckdb_read_answer(run->arena, &list, &text, &answer->values[row * count], error))
            return false;
    }
    return true;
}

bool script_ask(LoadRun *run, Buffer *sql, const char *types, DuckdbAnswer *answer, Error *error)
{
    size_t count = strlen(types);
    Column *columns = ARENA_ARRAY(run->arena, Column, count);

    for (size_t i = 0; i < count; i++)
        columns[i] = (Column){.name = arena_printf(run->arena, "a%zu", i),
                              .type.id = types[i] == 'n' ? TYPE_INT64 : TYPE_VARCHAR};
    return script_ask_for(run, sql, columns, count, answer, error);
}

int64_t answer_number(const DuckdbAnswer *answer, size_t row, size_t column)
{
    const Value *value = &answer->values[row * answer->width + column];

    return value->is_null ? NONE : (int64_t)value->integer;
}

const char *answer_text(Arena *arena, const DuckdbAnswer *answer, size_t row, size_t column)
{
    const Value *value = &answer->values[row * answer->width + column];

    return value->is_null ? NULL : arena_copy_bytes(arena, value->bytes);
}
