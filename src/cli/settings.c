/* The table of settings, and reading them from the command line and the environment. */
#include "settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

const Setting SETTINGS[SETTING_COUNT] = {
    [SETTING_DATA_DIR] = {.flag = "data-dir",
                          .placeholder = "DIR",
                          .kind = KIND_PATH,
                          .scope = SCOPE_SERVER,
                          .help = "keep a private PostgreSQL and the lake's files in DIR"},
    [SETTING_DATABASE] = {.flag = "database",
                          .placeholder = "URL",
                          .kind = KIND_DATABASE,
                          .scope = SCOPE_ONE_LAKE,
                          .help = "serve the lake in this database, creating one if there is none"},
    [SETTING_CONFIG] = {.flag = "config",
                        .placeholder = "FILE",
                        .kind = KIND_PATH,
                        .scope = SCOPE_SERVER,
                        .help = "read settings and lakes from FILE"},
    [SETTING_DATA_PATH] = {.flag = "data-path",
                           .placeholder = "PATH",
                           .kind = KIND_PATH,
                           .scope = SCOPE_ONE_LAKE,
                           .help = "where a new lake keeps its files"},
    [SETTING_METADATA_SCHEMA] = {.flag = "metadata-schema",
                                 .placeholder = "NAME",
                                 .kind = KIND_TEXT,
                                 .scope = SCOPE_ONE_LAKE,
                                 .help = "the PostgreSQL schema of the ducklake_* tables"},
    [SETTING_READ_ONLY] = {.flag = "read-only",
                           .placeholder = "",
                           .kind = KIND_SWITCH,
                           .scope = SCOPE_EVERY_LAKE,
                           .help = "refuse commits and change nothing in the database"},
    [SETTING_ALLOW_PATH] = {.flag = "allow-path",
                            .placeholder = "PREFIX",
                            .kind = KIND_PATH,
                            .scope = SCOPE_EVERY_LAKE,
                            .help = "also accept files under PREFIX; may be repeated",
                            .is_list = true},
    [SETTING_FORMAT_VERSION] = {.flag = "format-version",
                                .placeholder = "VERSION",
                                .kind = KIND_FORMAT,
                                .scope = SCOPE_EVERY_LAKE,
                                .help = "the DuckLake format of a new lake (default 1.0)"},
    [SETTING_S3_ENDPOINT] = {.flag = "s3-endpoint",
                             .placeholder = "URL",
                             .kind = KIND_ENDPOINT,
                             .scope = SCOPE_EVERY_LAKE,
                             .help = "an S3 server other than Amazon's"},
    [SETTING_S3_REGION] = {.flag = "s3-region",
                           .placeholder = "NAME",
                           .kind = KIND_REGION,
                           .scope = SCOPE_EVERY_LAKE,
                           .help = "the bucket's region (default us-east-1)"},
    [SETTING_S3_KEY_ID] = {.flag = "s3-key-id",
                           .placeholder = "ID",
                           .kind = KIND_KEY,
                           .scope = SCOPE_EVERY_LAKE,
                           .help = "the access key, if not AWS_ACCESS_KEY_ID"},
    [SETTING_S3_SECRET] = {.flag = "s3-secret",
                           .placeholder = "KEY",
                           .kind = KIND_KEY,
                           .scope = SCOPE_EVERY_LAKE,
                           .help = "its secret; better given in the file or a variable"},
    [SETTING_S3_SESSION_TOKEN] = {.flag = "s3-session-token",
                                  .placeholder = "TOKEN",
                                  .kind = KIND_KEY,
                                  .scope = SCOPE_EVERY_LAKE,
                                  .help = "the token of a temporary key"},
    [SETTING_S3_URL_STYLE] = {.flag = "s3-url-style",
                              .placeholder = "STYLE",
                              .kind = KIND_URL_STYLE,
                              .scope = SCOPE_EVERY_LAKE,
                              .fallback = "auto",
                              .help = "path, virtual or auto"},
    [SETTING_S3_CA_FILE] = {.flag = "s3-ca-file",
                            .placeholder = "FILE",
                            .kind = KIND_PATH,
                            .scope = SCOPE_EVERY_LAKE,
                            .help = "certificates to trust for the S3 server"},
    [SETTING_S3_TIMEOUT] = {.flag = "s3-timeout",
                            .placeholder = "SECONDS",
                            .kind = KIND_SECONDS,
                            .scope = SCOPE_EVERY_LAKE,
                            .fallback = "15",
                            .help = "how long the S3 server may be silent"},
    [SETTING_PRESIGN_SECONDS] = {.flag = "presign-seconds",
                                 .placeholder = "SECONDS",
                                 .kind = KIND_SECONDS,
                                 .scope = SCOPE_EVERY_LAKE,
                                 .fallback = "900",
                                 .help = "how long a plan's signed URLs last"},
    [SETTING_MAINTENANCE] = {.flag = "maintenance",
                             .placeholder = "WHEN",
                             .kind = KIND_SCHEDULING,
                             .scope = SCOPE_EVERY_LAKE,
                             .fallback = "auto",
                             .help = "schedule jobs: on, off, or auto for lakes that Tarn created"},
    [SETTING_MAINTENANCE_INTERVAL] = {.flag = "maintenance-interval",
                                      .placeholder = "SECONDS",
                                      .kind = KIND_SECONDS,
                                      .scope = SCOPE_EVERY_LAKE,
                                      .fallback = "10",
                                      .help = "how often the scheduler looks"},
    [SETTING_FLUSH_ROWS] = {.flag = "flush-rows",
                            .placeholder = "COUNT",
                            .kind = KIND_COUNT,
                            .scope = SCOPE_EVERY_LAKE,
                            .fallback = "5000",
                            .help = "inlined rows and deletes at which a table is flushed"},
    [SETTING_JOB_MEMORY] = {.flag = "job-memory",
                            .placeholder = "SIZE",
                            .kind = KIND_SIZE,
                            .scope = SCOPE_EVERY_LAKE,
                            .fallback = "1GB",
                            .help = "memory for DuckDB in a flush or compaction"},
    [SETTING_DUCKDB] = {.flag = "duckdb",
                        .placeholder = "FILE",
                        .kind = KIND_PATH,
                        .scope = SCOPE_SERVER,
                        .help = "the DuckDB program, if not beside tarn or on the PATH"},
    [SETTING_WORK_DIR] = {.flag = "work-dir",
                          .placeholder = "DIR",
                          .kind = KIND_PATH,
                          .scope = SCOPE_SERVER,
                          .fallback = "/var/tmp",
                          .help = "room for the files of one task"},
    [SETTING_ICEBERG_SNAPSHOTS] = {.flag = "iceberg-snapshots",
                                   .placeholder = "COUNT",
                                   .kind = KIND_COUNT,
                                   .scope = SCOPE_EVERY_LAKE,
                                   .fallback = "20",
                                   .help = "a table's newest changes that Iceberg readers can travel to"},
    [SETTING_ICEBERG_COPY_LIMIT] = {.flag = "iceberg-copy-limit",
                                    .placeholder = "SIZE",
                                    .kind = KIND_SIZE,
                                    .scope = SCOPE_EVERY_LAKE,
                                    .fallback = "256MB",
                                    .help = "how much of a table may be copied into Iceberg's types"},
    [SETTING_LISTEN] = {.flag = "listen",
                        .placeholder = "HOST:PORT",
                        .kind = KIND_ADDRESS,
                        .scope = SCOPE_SERVER,
                        .fallback = "127.0.0.1:7474",
                        .help = "beyond loopback it needs --auth; port 0 picks a free one"},
    [SETTING_TLS_CERT] = {.flag = "tls-cert",
                          .placeholder = "FILE",
                          .kind = KIND_PATH,
                          .scope = SCOPE_SERVER,
                          .help = "serve HTTPS with this PEM certificate chain"},
    [SETTING_TLS_KEY] =
        {.flag = "tls-key", .placeholder = "FILE", .kind = KIND_PATH, .scope = SCOPE_SERVER, .help = "its private key"},
    [SETTING_AUTH] = {.flag = "auth",
                      .placeholder = "",
                      .kind = KIND_SWITCH,
                      .scope = SCOPE_SERVER,
                      .help = "require a token, and hold callers to their grants"},
    [SETTING_OIDC_ISSUER] = {.flag = "oidc-issuer",
                             .placeholder = "URL",
                             .kind = KIND_PROVIDER_URL,
                             .scope = SCOPE_SERVER,
                             .help = "also accept this provider's JWTs; implies --auth"},
    [SETTING_OIDC_AUDIENCE] = {.flag = "oidc-audience",
                               .placeholder = "NAME",
                               .kind = KIND_TEXT,
                               .scope = SCOPE_SERVER,
                               .help = "the audience that a JWT must name"},
    [SETTING_OIDC_KEYS_URL] = {.flag = "oidc-keys-url",
                               .placeholder = "URL",
                               .kind = KIND_PROVIDER_URL,
                               .scope = SCOPE_SERVER,
                               .help = "the provider's key set, if it has no discovery document"},
    [SETTING_OIDC_CA_FILE] = {.flag = "oidc-ca-file",
                              .placeholder = "FILE",
                              .kind = KIND_PATH,
                              .scope = SCOPE_SERVER,
                              .help = "certificates to trust for the provider"},
    [SETTING_GRANT_CLAIM] = {.flag = "grant-claim",
                             .placeholder = "GRANT",
                             .kind = KIND_CLAIM_GRANT,
                             .scope = SCOPE_EVERY_LAKE,
                             .help = "LEVEL:CLAIM=VALUE on the whole lake; may be repeated",
                             .is_list = true},
    [SETTING_PUBLIC_METRICS] = {.flag = "public-metrics",
                                .placeholder = "",
                                .kind = KIND_SWITCH,
                                .scope = SCOPE_SERVER,
                                .help = "serve /metrics without a token"},
    [SETTING_INSECURE] = {.flag = "insecure",
                          .placeholder = "",
                          .kind = KIND_SWITCH,
                          .scope = SCOPE_SERVER,
                          .help = "listen beyond loopback without authentication"},
    [SETTING_ALLOW_HOST] = {.flag = "allow-host",
                            .placeholder = "NAME",
                            .kind = KIND_HOST,
                            .scope = SCOPE_SERVER,
                            .help = "a Host to accept without authentication; may be repeated",
                            .is_list = true},
    [SETTING_CACHE_SIZE] = {.flag = "cache-size",
                            .placeholder = "SIZE",
                            .kind = KIND_SIZE,
                            .scope = SCOPE_SERVER,
                            .fallback = "1GB",
                            .help = "memory for table indexes"},
    [SETTING_WORKERS] = {.flag = "workers",
                         .placeholder = "COUNT",
                         .kind = KIND_THREADS,
                         .scope = SCOPE_SERVER,
                         .fallback = "8",
                         .help = "threads for work that waits on PostgreSQL or files"},
    [SETTING_MAX_BODY] = {.flag = "max-body",
                          .placeholder = "SIZE",
                          .kind = KIND_SIZE,
                          .scope = SCOPE_SERVER,
                          .fallback = "64MB",
                          .help = "the largest request body"},
    [SETTING_MAX_PARSER_MEMORY] = {.flag = "max-parser-memory",
                                   .placeholder = "SIZE",
                                   .kind = KIND_SIZE,
                                   .scope = SCOPE_SERVER,
                                   .fallback = "1GB",
                                   .help = "memory for parsing one request's JSON"},
    [SETTING_MAX_REQUESTS] = {.flag = "max-requests",
                              .placeholder = "COUNT",
                              .kind = KIND_COUNT,
                              .scope = SCOPE_SERVER,
                              .fallback = "4096",
                              .help = "requests in progress, past which the answer is 503"},
    [SETTING_CLIENT_TIMEOUT] = {.flag = "client-timeout",
                                .placeholder = "SECONDS",
                                .kind = KIND_SECONDS,
                                .scope = SCOPE_SERVER,
                                .fallback = "60",
                                .help = "how long a client may be silent"},
    [SETTING_COMMIT_TIMEOUT] = {.flag = "commit-timeout",
                                .placeholder = "SECONDS",
                                .kind = KIND_SECONDS,
                                .scope = SCOPE_SERVER,
                                .fallback = "20",
                                .help = "how long one commit may keep the others waiting"},
    [SETTING_LOG_FORMAT] = {.flag = "log-format",
                            .placeholder = "FORMAT",
                            .kind = KIND_LOG_FORMAT,
                            .scope = SCOPE_SERVER,
                            .fallback = "text",
                            .help = "text or json"},
    [SETTING_LOG_LEVEL] = {.flag = "log-level",
                           .placeholder = "LEVEL",
                           .kind = KIND_LOG_LEVEL,
                           .scope = SCOPE_SERVER,
                           .fallback = "info",
                           .help = "debug, info, warning or error"},
};

static char *with_underscores(char *name)
{
    for (char *dash = strchr(name, '-'); dash != NULL; dash = strchr(dash, '-'))
        *dash = '_';
    return name;
}

const char *setting_key(Arena *arena, SettingId id)
{
    return with_underscores(arena_copy_text(arena, SETTINGS[id].flag));
}

static const char *variable_name(Arena *arena, SettingId id)
{
    char *name = with_underscores(arena_printf(arena, "tarn-%s", SETTINGS[id].flag));

    for (char *at = name; *at != '\0'; at++)
        *at = (char)toupper((unsigned char)*at);
    return name;
}

static bool check_value(Arena *arena, SettingKind kind, const char *text, Error *error)
{
    const char *host;

    switch (kind) {
    case KIND_DATABASE:
        return parse_database(text, error);
    case KIND_SWITCH:
        return parse_switch(text, &(bool){false}, error);
    case KIND_FORMAT:
        return text_equal(text, "1.0") || text_equal(text, "1.1") ||
               error_set(error, ERROR_INVALID_REQUEST, "expected 1.0 or 1.1");
    case KIND_ADDRESS:
        return parse_address(arena, text, &host, &(int){0}, error);
    case KIND_SIZE:
        return parse_size(text, &(size_t){0}, error);
    case KIND_THREADS:
        return parse_threads(text, &(size_t){0}, error);
    case KIND_LOG_LEVEL:
        return parse_log_level(text, &(LogLevel){LOG_INFO}, error);
    case KIND_ENDPOINT:
        return parse_endpoint(arena, text, &host, error);
    case KIND_REGION:
        return parse_is_plain_word(text) || error_set(error, ERROR_INVALID_REQUEST, "expected a name like eu-west-1");
    case KIND_KEY:
        for (; isgraph((unsigned char)*text); text++)
            continue;
        return *text == '\0' || error_set(error, ERROR_INVALID_REQUEST, "a key has no blanks, line ends or accents");
    case KIND_URL_STYLE:
        return parse_url_style(text, &(S3Style){S3_STYLE_AUTOMATIC}, error);
    case KIND_SECONDS:
        return parse_seconds(text, &(int64_t){0}, error);
    case KIND_COUNT:
        return parse_count(text, &(size_t){0}, error);
    case KIND_SCHEDULING:
        return parse_scheduling(text, &(Scheduling){SCHEDULING_OFF}, error);
    case KIND_LOG_FORMAT:
        return parse_log_format(text, &(bool){false}, error);
    case KIND_PROVIDER_URL:
        return issuer_check_url(text, error);
    case KIND_CLAIM_GRANT:
        return parse_claim_grant(arena, text, &(Grant){0}, error);
    case KIND_HOST:
        return text[0] == '[' || strpbrk(text, ":/* ") == NULL ||
               error_set(error, ERROR_INVALID_REQUEST, "expected one host's name, without a scheme or a port");
    default:
        return true;
    }
}

bool settings_set(Arena *arena, SettingValues *settings, SettingId id, const char *text, const char *folder,
                  Error *error)
{
    const char *value = arena_copy_text(arena, text);

    if (text[0] == '\0')
        return error_set(error, ERROR_INVALID_REQUEST, "the value is empty");
    if (!check_value(arena, SETTINGS[id].kind, text, error) ||
        (SETTINGS[id].kind == KIND_PATH && !parse_path(arena, text, folder, &value, error)))
        return false;
    if ((id == SETTING_DATA_DIR || id == SETTING_CONFIG || id == SETTING_DUCKDB || id == SETTING_WORK_DIR) &&
        value[0] != '/')
        return error_set(error, ERROR_INVALID_REQUEST, "expected a local path, not a URL");
    settings->values[id] = value;
    if (SETTINGS[id].is_list)
        *VECTOR_ADD(arena, &settings->lists[id]) = value;
    return true;
}

static bool find_flag(const char *name, SettingId *id, Error *error)
{
    Suggestion suggestion = {.typed = name + strspn(name, "-")};

    for (*id = 0; *id < SETTING_COUNT; (*id)++) {
        if (text_starts_with(name, "--") && text_equal(name + 2, SETTINGS[*id].flag))
            return true;
        suggestion_offer(&suggestion, SETTINGS[*id].flag);
    }
    if (name[0] == '-' && parse_is_plain_word(name))
        error_fill(error, ERROR_INVALID_REQUEST, "unknown flag %s", name);
    else
        error_fill(error, ERROR_INVALID_REQUEST, "found a value where a flag belongs; quote a value that has blanks");
    if (suggestion.best != NULL)
        return error_hint(error, "did you mean --%s?", suggestion.best);
    return error_hint(error, "tarn --help lists the flags");
}

bool settings_read_flags(Arena *arena, int count, char *const *arguments, SettingValues *settings, Error *error)
{
    for (int i = 0; i < count; i++) {
        char *rest = arena_copy_text(arena, arguments[i]);
        const char *name = strsep(&rest, "=");
        const char *value = rest;
        SettingId id;

        if (!find_flag(name, &id, error))
            return false;
        if (value == NULL && SETTINGS[id].kind == KIND_SWITCH)
            value = "true";
        else if (value == NULL && i + 1 < count && !text_starts_with(arguments[i + 1], "--"))
            value = arguments[++i];
        if (value == NULL)
            return error_set(error, ERROR_INVALID_REQUEST, "%s needs a value: %s", name, SETTINGS[id].placeholder);
        if (!settings_set(arena, settings, id, value, NULL, error))
            return error_context(error, "%s", name);
    }
    return true;
}

bool settings_read_environment(Arena *arena, SettingValues *settings, Error *error)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *name = variable_name(arena, id);
        char *rest = arena_copy_text(arena, getenv(name));

        /* Commas separate the items of a list, since a URL holds a colon. */
        for (const char *value; (value = strsep(&rest, SETTINGS[id].is_list ? "," : "")) != NULL;) {
            if (value[0] != '\0' && !settings_set(arena, settings, id, value, NULL, error))
                return error_context(error, "%s", name);
        }
    }
    return true;
}

bool settings_read_aws_environment(Arena *arena, SettingValues *settings, Error *error)
{
    /* Of two for one setting, the later wins. */
    static const struct {
        const char *name;
        SettingId id;
    } VARIABLES[] = {
        {"AWS_ENDPOINT_URL", SETTING_S3_ENDPOINT},       {"AWS_ENDPOINT_URL_S3", SETTING_S3_ENDPOINT},
        {"AWS_DEFAULT_REGION", SETTING_S3_REGION},       {"AWS_REGION", SETTING_S3_REGION},
        {"AWS_ACCESS_KEY_ID", SETTING_S3_KEY_ID},        {"AWS_SECRET_ACCESS_KEY", SETTING_S3_SECRET},
        {"AWS_SESSION_TOKEN", SETTING_S3_SESSION_TOKEN}, {"AWS_CA_BUNDLE", SETTING_S3_CA_FILE},
    };

    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i].name);

        if (value != NULL && value[0] != '\0' && !settings_set(arena, settings, VARIABLES[i].id, value, NULL, error))
            return error_context(error, "%s", VARIABLES[i].name);
    }
    return true;
}
