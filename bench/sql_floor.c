/*
 * The floor of a commit: prepared statements sent as one pipeline for each group of commits, and nothing else.
 *
 *   sql_floor URL SECONDS GROUP_SIZE FIRST sql:STATEMENT [each:TEMPLATE | last:TEMPLATE]... [sql:...]...
 *
 * The commits are numbered from FIRST. An `each` parameter is an array of the template filled for every commit of the
 * group, and a `last` parameter is the template filled for its last commit. Latencies are those of whole groups.
 */
#include <libpq-fe.h>
#include <stdbool.h>

#include "common.h"

#define MAX_STATEMENTS 32
#define MAX_PARAMETERS 16
#define FIXED_ARGUMENTS 5

typedef struct {
    char name[16];
    char **parameters;
    int parameter_count;
} Statement;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int prepare_statements(PGconn *connection, char **arguments, Statement *statements)
{
    int count = 0;

    for (; *arguments != NULL; arguments++) {
        if (starts_with(*arguments, "sql:") && count < MAX_STATEMENTS) {
            Statement *statement = &statements[count];

            *statement = (Statement){.parameters = arguments + 1};
            snprintf(statement->name, sizeof statement->name, "s%d", count++);
            PGresult *result = PQprepare(connection, statement->name, *arguments + strlen("sql:"), 0, NULL);

            if (PQresultStatus(result) != PGRES_COMMAND_OK)
                errx(1, "%s", PQerrorMessage(connection));
            PQclear(result);
        } else if (count > 0 && statements[count - 1].parameter_count < MAX_PARAMETERS &&
                   (starts_with(*arguments, "each:") || starts_with(*arguments, "last:"))) {
            statements[count - 1].parameter_count++;
        } else {
            errx(2, "unexpected argument \"%s\"", *arguments);
        }
    }
    return count;
}

static void fill_parameter(Text *text, const char *parameter, uint64_t first, uint64_t size)
{
    const char *pattern = parameter + strlen("each:");

    text->length = 0;
    if (starts_with(parameter, "last:")) {
        text_expand(text, pattern, &(Draw){.counter = first + size - 1});
        return;
    }
    for (uint64_t i = 0; i < size; i++) {
        text_add(text, i == 0 ? "{" : ",", 1);
        text_expand(text, pattern, &(Draw){.counter = first + i});
    }
    text_add(text, "}", 1);
}

static void send_statement(PGconn *connection, const Statement *statement, uint64_t first, uint64_t size)
{
    static Text texts[MAX_PARAMETERS];
    const char *values[MAX_PARAMETERS];

    for (int i = 0; i < statement->parameter_count; i++) {
        fill_parameter(&texts[i], statement->parameters[i], first, size);
        values[i] = texts[i].data;
    }
    if (!PQsendQueryPrepared(connection, statement->name, statement->parameter_count, values, NULL, NULL, 0))
        errx(1, "%s", PQerrorMessage(connection));
}

static void finish_pipeline(PGconn *connection)
{
    if (!PQpipelineSync(connection))
        errx(1, "%s", PQerrorMessage(connection));
    for (bool synced = false; !synced;) {
        PGresult *result = PQgetResult(connection);

        if (PQstatus(connection) != CONNECTION_OK || (result != NULL && PQresultStatus(result) == PGRES_FATAL_ERROR))
            errx(1, "%s", PQerrorMessage(connection));
        synced = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
        PQclear(result);
    }
}

int main(int argc, char **argv)
{
    static Statement statements[MAX_STATEMENTS];
    static Latencies latencies;

    if (argc <= FIXED_ARGUMENTS)
        errx(2, "usage: sql_floor URL SECONDS GROUP_SIZE FIRST sql:STATEMENT [each:TEMPLATE | last:TEMPLATE]...");
    double seconds = parse_number(argv[2]);
    uint64_t size = (uint64_t)parse_number(argv[3]), first = (uint64_t)parse_number(argv[4]);
    PGconn *connection = PQconnectdb(argv[1]);

    if (PQstatus(connection) != CONNECTION_OK)
        errx(1, "%s", PQerrorMessage(connection));
    int count = prepare_statements(connection, argv + FIXED_ARGUMENTS, statements);
    double began = clock_seconds(), now = began;

    PQenterPipelineMode(connection);
    for (; now < began + seconds; first += size) {
        double group_began = now;

        for (int i = 0; i < count; i++)
            send_statement(connection, &statements[i], first, size);
        finish_pipeline(connection);
        now = clock_seconds();
        latencies_add(&latencies, now - group_began);
    }
    latencies_report(&latencies, latencies.count * size, 0, now - began);
    PQfinish(connection);
    return 0;
}
