/* The embedded PostgreSQL, for real. Every test works in a folder that only its owner can enter. */
#include "unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <libpq-fe.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/postgres.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"

#define POLL_MICROS 5000

static char top[] = "/tmp/tarn-test-XXXXXX";

static const char *make_data_dir(const char *name)
{
    log_set_level(LOG_ERROR);
    ck_assert_ptr_nonnull(mkdtemp(top));
    return arena_printf(arena, "%s/%s", top, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void stop_and_remove(Postgres *postgres)
{
    postgres_stop(postgres);
    ck_assert_int_eq(nftw(top, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static Postgres *start(const char *data_dir)
{
    Postgres *postgres;
    Error error;

    ck_assert_msg(postgres_start(data_dir, &postgres, &error), "%s", error.message);
    return postgres;
}

/* The first value of the last statement, or NULL if the server does not answer. */
static const char *query(const Postgres *postgres, const char *sql)
{
    PGconn *connection = PQconnectdb(postgres_connection_string(postgres));
    PGresult *result = PQexec(connection, sql);
    const char *value = PQntuples(result) > 0 ? arena_copy_text(arena, PQgetvalue(result, 0, 0)) : NULL;

    PQclear(result);
    PQfinish(connection);
    return value;
}

static pid_t server_pid(const Postgres *postgres)
{
    const char *lock_file = query(postgres, "SELECT pg_read_file('postmaster.pid')");

    return lock_file == NULL ? 0 : (pid_t)strtol(lock_file, NULL, 10);
}

static void wait_for_file(const char *data_dir, const char *name)
{
    const char *path = arena_printf(arena, "%s/%s", data_dir, name);

    while (access(path, F_OK) != 0)
        clock_sleep_micros(POLL_MICROS);
}

/* Starts PostgreSQL in another process, writes a row, and kills that process once `name` exists. */
static void crash_at(const char *data_dir, const char *name)
{
    pid_t child = fork();

    if (child == 0) {
        query(start(data_dir), "CREATE TABLE kept AS SELECT 42");
        close(creat(arena_printf(arena, "%s/written", data_dir), 0600));
        pause();
    }
    wait_for_file(data_dir, name);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

START_TEST(an_awkward_folder_gets_a_private_utf8_server_at_a_stable_address)
{
    const char *data_dir = make_data_dir(arena_printf(arena, "it's a \"lake\", $(x) \\/%0120d", 0));
    Postgres *postgres = start(data_dir);
    const char *address = arena_copy_text(arena, postgres_connection_string(postgres));
    struct stat status;

    ck_assert_str_eq(query(postgres, "SHOW server_encoding"), "UTF8");
    ck_assert_str_eq(query(postgres, "SHOW listen_addresses"), "");
    ck_assert_str_eq(query(postgres, "SHOW fsync"), "on");
    ck_assert_str_eq(postgres_data_path(postgres), arena_printf(arena, "%s/data/", data_dir));
    ck_assert_int_eq(stat(arena_printf(arena, "%s/postgres/.s.PGSQL.5432", data_dir), &status), 0);
    ck_assert_int_eq(status.st_mode & 077, 0);
    postgres_stop(postgres);
    ck_assert_int_eq(PQping(address), PQPING_NO_RESPONSE);
    postgres = start(data_dir);
    ck_assert_str_eq(postgres_connection_string(postgres), address);
    stop_and_remove(postgres);
}

START_TEST(a_second_start_is_refused_and_harms_nothing)
{
    const char *data_dir = make_data_dir("lake");
    Postgres *postgres = start(data_dir);
    pid_t server = server_pid(postgres);
    Postgres *second;
    Error error;

    ck_assert(!postgres_start(data_dir, &second, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "already in use by another Tarn"));
    ck_assert_int_eq(server_pid(postgres), server);
    stop_and_remove(postgres);
}

START_TEST(a_killed_server_comes_back_with_its_rows)
{
    Postgres *postgres = start(make_data_dir("lake"));
    pid_t killed = server_pid(postgres);

    query(postgres, "CREATE TABLE kept AS SELECT 42");
    ck_assert_int_gt(killed, 0);
    kill(killed, SIGKILL);
    for (pid_t server = 0; server == 0 || server == killed; server = server_pid(postgres))
        clock_sleep_micros(POLL_MICROS);
    ck_assert_str_eq(query(postgres, "TABLE kept"), "42");
    stop_and_remove(postgres);
}

START_TEST(a_start_follows_a_crash_during_initdb_and_one_while_serving)
{
    const char *data_dir = make_data_dir("lake");

    crash_at(data_dir, "postgres.incomplete/global/pg_control");
    crash_at(data_dir, "written");
    Postgres *postgres = start(data_dir);

    ck_assert_str_eq(query(postgres, "TABLE kept"), "42");
    stop_and_remove(postgres);
}

START_TEST(a_server_that_cannot_start_says_why)
{
    const char *data_dir = make_data_dir("lake");
    Postgres *postgres = start(data_dir);
    const char *settings = arena_printf(arena, "%s/postgres/postgresql.auto.conf", data_dir);
    Error error;

    postgres_stop(postgres);
    FILE *file = fopen(settings, "we");

    fputs("no_such_setting = 1\n", file);
    fclose(file);
    ck_assert(!postgres_start(data_dir, &postgres, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "no_such_setting"));
    ck_assert_int_eq(truncate(settings, 0), 0);
    stop_and_remove(start(data_dir));
}

UNIT_MAIN("cli_postgres", an_awkward_folder_gets_a_private_utf8_server_at_a_stable_address,
          a_second_start_is_refused_and_harms_nothing, a_killed_server_comes_back_with_its_rows,
          a_start_follows_a_crash_during_initdb_and_one_while_serving, a_server_that_cannot_start_says_why)
