/* The order in which the database, the lakes and the HTTP server start and stop. */
#include "serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "cli/config/settings.h"
#include "command.h"
#include "tarn/api.h"
#include "tarn/base/host.h"
#include "tarn/base/text.h"
#include "tarn/iceberg.h"

static const Protocol *const PROTOCOLS[] = {&API_PROTOCOL, &ICEBERG_PROTOCOL, NULL};

#define CONNECTION_LIMIT 10000
#define BODIES_IN_FLIGHT_FLOOR (256 * MEBIBYTE)
#define BODIES_IN_FLIGHT_FACTOR 4

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};

typedef struct {
    const Config *config;
    const Postgres *postgres; /* the embedded one, or NULL */
    Catalog *catalog;
    HttpServer *server; /* NULL once it has been told to stop */
    uv_signal_t signals[COUNT_OF(STOP_SIGNALS)];
    uv_signal_t hangup;
} ServerState;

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
    ServerState *state = context;

    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        uv_close((uv_handle_t *)&state->signals[i], NULL);
    uv_close((uv_handle_t *)&state->hangup, NULL);
    handle_stop_signals(SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    ServerState *state = handle->data;

    if (state->server == NULL)
        return;
    log_write(LOG_INFO, "stopping on SIG%s", sigabbrev_np(number));
    (void)sd_notify(0, "STOPPING=1");
    catalog_stop_waiting(state->catalog);
    http_stop(state->server, on_stopped, state);
    state->server = NULL;
}

static bool load_certificate(const Config *config, HttpCertificate **certificate, Error *error)
{
    *certificate = NULL;
    return config->tls_cert == NULL || http_load_certificate(config->tls_cert, config->tls_key, certificate, error);
}

static void use_embedded(const Postgres *postgres, Config *config)
{
    LakeOptions *lake = &config->catalog.lakes.items[0];

    lake->database = postgres_connection_string(postgres);
    lake->data_path = postgres_data_path(postgres);
    lake->data_dir = postgres_data_dir(postgres);
}

/* Changes nothing unless all of it can be read. If it succeeds, `arena` is the catalog's. */
static bool reload(const ServerState *state, Arena *arena, Error *error)
{
    const Config *started = state->config;
    HttpCertificate *certificate;
    Config config;

    if (!config_load(arena, started->argument_count, started->arguments, &config, error))
        return false;
    if (!text_equal(config.data_dir, started->data_dir))
        return error_set(error, ERROR_INVALID_REQUEST, "changing the data folder needs a restart");
    if ((config.tls_cert == NULL) != (started->tls_cert == NULL) ||
        config.catalog.authenticates != started->catalog.authenticates ||
        !text_equal(config.catalog.oidc.issuer, started->catalog.oidc.issuer) ||
        !text_equal(config.catalog.oidc.audience, started->catalog.oidc.audience))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "turning TLS or authentication on or off, or changing the OIDC provider, needs a restart");
    if (!load_certificate(&config, &certificate, error))
        return false;
    if (certificate != NULL)
        http_replace_certificate(state->server, certificate);
    if (state->postgres != NULL)
        use_embedded(state->postgres, &config);
    log_set_level(config.log_level);
    catalog_reload(state->catalog, &config.catalog, arena);
    return true;
}

static void on_hangup(uv_signal_t *handle, int number)
{
    const ServerState *state = handle->data;
    Error error;

    (void)number;
    if (state->server == NULL)
        return;
    Arena *arena = arena_new();

    (void)sd_notify(0, "RELOADING=1");
    if (reload(state, arena, &error)) {
        log_write(LOG_INFO, "reloaded the certificate, the lakes, the grants and the log level");
    } else {
        log_write(LOG_ERROR, "nothing was reloaded: %s", error.message);
        arena_free(arena);
    }
    (void)sd_notify(0, "READY=1");
}

static void announce(const Config *config, int port)
{
    bool is_v6 = strchr(config->host, ':') != NULL;

    if (config->data_dir != NULL)
        printf("tarn: to open this lake in DuckDB: ATTACH 'ducklake:postgres:%s' AS lake;\n",
               config->catalog.lakes.items[0].database);
    if (!host_is_loopback(config->host) && !config->catalog.authenticates)
        log_write(LOG_WARNING, "there is no authentication: anyone who reaches the port can read and change the lake");
    else if (!host_is_loopback(config->host) && config->tls_cert == NULL)
        log_write(LOG_WARNING, "there is no TLS: tokens cross the network in the clear unless a proxy encrypts them");
    (void)sd_notify(0, "READY=1");
    printf("tarn: listening on %s://%s%s%s:%d\n", config->tls_cert == NULL ? "http" : "https", is_v6 ? "[" : "",
           config->host, is_v6 ? "]" : "", port);
    fflush(stdout);
}

static bool serve_http(uv_loop_t *loop, ServerState state, Dispatcher *dispatcher, unsigned connection_limit,
                       Error *error)
{
    const Config *config = state.config;
    HttpOptions options = {
        .host = config->host,
        .port = config->port,
        .body_limit = config->body_limit,
        .bodies_in_flight_limit = MAX_OF(config->body_limit * BODIES_IN_FLIGHT_FACTOR, BODIES_IN_FLIGHT_FLOOR),
        .is_upload = dispatch_is_upload,
        .upload_limit = config->catalog.upload_limit,
        .connection_limit = connection_limit,
        .idle_timeout_seconds = (unsigned)config->client_timeout_seconds,
        .handler = dispatch_request,
        .context = dispatcher,
        .identify_sender = config->catalog.authenticates ? dispatch_identify_sender : NULL,
    };
    bool started =
        load_certificate(config, &options.certificate, error) && http_start(loop, &options, &state.server, error);

    if (started) {
        for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
            uv_signal_init(loop, &state.signals[i]);
            state.signals[i].data = &state;
            uv_signal_start(&state.signals[i], on_stop_signal, STOP_SIGNALS[i]);
        }
        uv_signal_init(loop, &state.hangup);
        state.hangup.data = &state;
        uv_signal_start(&state.hangup, on_hangup, SIGHUP);
        announce(config, http_port(state.server));
        log_detach();
        uv_run(loop, UV_RUN_DEFAULT);
    }
    return started;
}

static bool serve_lakes(const Config *config, const Postgres *postgres, unsigned connection_limit, Error *error)
{
    ServerState state = {.config = config, .postgres = postgres};
    uv_loop_t loop;
    int status = uv_loop_init(&loop);

    if (status != 0)
        return error_set(error, ERROR_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    bool served = catalog_open(&config->catalog, &state.catalog, error);

    if (served) {
        Dispatcher *dispatcher = dispatcher_new(state.catalog, &config->dispatch, PROTOCOLS);

        served = serve_http(&loop, state, dispatcher, connection_limit, error);
        catalog_close(state.catalog);
        dispatcher_free(dispatcher);
    }
    /* This comes last: ThreadSanitizer does not see libuv close a descriptor, and reports a thread that reuses it. */
    uv_loop_close(&loop);
    return served;
}

static bool serve(Config *config, Error *error)
{
    unsigned connection_limit = raise_file_limit();
    Postgres *postgres = NULL;

    handle_stop_signals(abandon_start);
    (void)signal(SIGHUP, SIG_IGN);
    if (config->data_dir != NULL) {
        if (!postgres_start(config->data_dir, &postgres, error))
            return false;
        use_embedded(postgres, config);
    }
    bool served = serve_lakes(config, postgres, connection_limit, error);

    if (postgres != NULL)
        postgres_stop(postgres);
    log_flush();
    return served;
}

int command_serve(Arena *arena, int count, char **arguments)
{
    Config config;
    Error error;

    if (!config_load(arena, count, arguments, &config, &error))
        return command_report(&error, EXIT_USAGE);
    log_set_level(config.log_level);
    log_use_json(config.logs_json);
    settings_warn_of_unknown_variables(arena);
    (void)signal(SIGPIPE, SIG_IGN);
    return serve(&config, &error) ? EXIT_SUCCESS : command_report(&error, EXIT_FAILURE);
}

int command_routes(Arena *arena, int count, char **arguments)
{
    Buffer routes = {0};
    Error error;

    (void)arguments;
    if (count > 0) {
        error_fill(&error, ERROR_INVALID_REQUEST, "tarn routes takes no arguments");
        return command_report(&error, EXIT_USAGE);
    }
    protocols_list_routes(PROTOCOLS, &routes);
    fputs(buffer_finish(&routes, arena), stdout);
    return EXIT_SUCCESS;
}
