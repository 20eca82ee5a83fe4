/* The order in which the database, the lakes and the HTTP server start and stop. */
#include "serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "postgres.h"

#define CONNECTION_LIMIT 10000
#define IDLE_TIMEOUT_SECONDS 60
#define BODIES_IN_FLIGHT_FLOOR (256 * MEBIBYTE)
#define BODIES_IN_FLIGHT_FACTOR 4

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};

typedef struct {
    Api *api;
    HttpServer *server; /* NULL once it has been told to stop */
    uv_signal_t signals[COUNT_OF(STOP_SIGNALS)];
} Running;

static void handle_stop_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        (void)signal(STOP_SIGNALS[i], handler);
}

/* Starting may block for long, has no request to answer, and is safe to abandon at any point. */
static void abandon_start(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

/* Returns how many connections may be open; half of the descriptors are kept for PostgreSQL and files. */
static unsigned raise_file_limit(void)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN_OF(files.rlim_cur / 2, CONNECTION_LIMIT);
}

static void on_stopped(void *context)
{
    Running *running = context;

    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        uv_close((uv_handle_t *)&running->signals[i], NULL);
    handle_stop_signals(SIG_IGN);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    Running *running = handle->data;

    if (running->server == NULL)
        return;
    log_write(LOG_INFO, "stopping on SIG%s", sigabbrev_np(number));
    api_stop_waiting(running->api);
    http_stop(running->server, on_stopped, running);
    running->server = NULL;
}

static void announce(const Config *config, int port)
{
    bool is_v6 = strchr(config->host, ':') != NULL;

    if (config->data_dir != NULL)
        printf("tarn: to open this lake in DuckDB: ATTACH 'ducklake:postgres:%s' AS lake;\n",
               config->api.lakes.items[0].database);
    printf("tarn: listening on http://%s%s%s:%d\n", is_v6 ? "[" : "", config->host, is_v6 ? "]" : "", port);
    fflush(stdout);
}

static bool serve_http(const Config *config, Api *api, unsigned connection_limit, Error *error)
{
    HttpOptions options = {
        .host = config->host,
        .port = config->port,
        .body_limit = config->body_limit,
        .bodies_in_flight_limit = MAX_OF(config->body_limit * BODIES_IN_FLIGHT_FACTOR, BODIES_IN_FLIGHT_FLOOR),
        .connection_limit = connection_limit,
        .idle_timeout_seconds = IDLE_TIMEOUT_SECONDS,
        .handler = api_handle,
        .context = api,
    };
    Running running = {.api = api};
    uv_loop_t loop;
    int status = uv_loop_init(&loop);

    if (status != 0)
        return error_set(error, ERROR_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    bool started = http_start(&loop, &options, &running.server, error);

    if (started) {
        for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
            uv_signal_init(&loop, &running.signals[i]);
            running.signals[i].data = &running;
            uv_signal_start(&running.signals[i], on_stop_signal, STOP_SIGNALS[i]);
        }
        announce(config, http_port(running.server));
        uv_run(&loop, UV_RUN_DEFAULT);
    }
    uv_loop_close(&loop);
    return started;
}

bool serve(Config *config, Error *error)
{
    unsigned connection_limit = raise_file_limit();
    Postgres *postgres = NULL;
    Api *api;

    handle_stop_signals(abandon_start);
    if (config->data_dir != NULL) {
        if (!postgres_start(config->data_dir, &postgres, error))
            return false;
        config->api.lakes.items[0].database = postgres_connection_string(postgres);
        config->api.lakes.items[0].data_path = postgres_data_path(postgres);
    }
    bool served = api_open(&config->api, &api, error);

    if (served) {
        served = serve_http(config, api, connection_limit, error);
        api_close(api);
    }
    if (postgres != NULL)
        postgres_stop(postgres);
    return served;
}
