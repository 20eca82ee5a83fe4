/* Choosing each setting's value among flags, environment and file, and checking the settings against each other. */
#include "config.h"

#include <string.h>

#include "settings.h"
#include "tarn/base/host.h"
#include "tarn/base/text.h"

#define DEFAULT_LAKE "default"
#define ICEBERG_SNAPSHOT_LIMIT 1000
#define LEAST_JOB_MEMORY (128 * MEBIBYTE)

/* Strongest first. */
enum {
    FROM_FLAGS,
    FROM_ENVIRONMENT,
    FROM_SECTION,
    FROM_FILE,
    FROM_AWS_ENVIRONMENT,
    SOURCE_COUNT,
};

typedef struct {
    SettingValues from[SOURCE_COUNT];
} SettingSources;

/* The strongest source that gives the setting, or SOURCE_COUNT if none does. */
static size_t strongest(const SettingSources *sources, SettingId id)
{
    size_t source = 0;

    while (source < SOURCE_COUNT && sources->from[source].values[id] == NULL)
        source++;
    return source;
}

static const char *value_of(const SettingSources *sources, SettingId id)
{
    size_t source = strongest(sources, id);

    return source < SOURCE_COUNT ? sources->from[source].values[id] : SETTINGS[id].fallback;
}

static TextList list_of(const SettingSources *sources, SettingId id)
{
    size_t source = strongest(sources, id);

    return source < SOURCE_COUNT ? sources->from[source].lists[id] : (TextList){0};
}

static bool is_on(const SettingSources *sources, SettingId id)
{
    const char *value = value_of(sources, id);
    bool on = false;

    return value != NULL && parse_switch(value, &on, &(Error){0}) && on;
}

/* The sources for one lake. Settings such as --database, given outside a section, apply only to the default lake. */
static SettingSources sources_of_lake(const SettingSources *all, const LakeSection *section)
{
    SettingSources sources = *all;

    if (section == NULL)
        return sources;
    for (size_t source = 0; source < SOURCE_COUNT && !text_same_name(section->name, DEFAULT_LAKE); source++) {
        for (SettingId id = 0; id < SETTING_COUNT; id++) {
            if (SETTINGS[id].scope == SCOPE_ONE_LAKE)
                sources.from[source].values[id] = NULL;
        }
    }
    sources.from[FROM_SECTION] = section->settings;
    return sources;
}

static bool read_s3(Arena *arena, const SettingSources *sources, S3Options *s3, Error *error)
{
    const char *endpoint = value_of(sources, SETTING_S3_ENDPOINT);
    size_t source = strongest(sources, SETTING_S3_KEY_ID);

    s3->region = value_of(sources, SETTING_S3_REGION);
    s3->ca_file = value_of(sources, SETTING_S3_CA_FILE);
    s3->key_id = value_of(sources, SETTING_S3_KEY_ID);
    /* A secret or a token may come from a stronger source than its key, but one from a weaker is another key's. */
    if (strongest(sources, SETTING_S3_SECRET) <= source)
        s3->secret = value_of(sources, SETTING_S3_SECRET);
    if (strongest(sources, SETTING_S3_SESSION_TOKEN) <= source)
        s3->session_token = value_of(sources, SETTING_S3_SESSION_TOKEN);
    if ((s3->key_id == NULL) != (s3->secret == NULL))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "give both s3_key_id and s3_secret, or both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    return (endpoint == NULL || parse_endpoint(arena, endpoint, &s3->endpoint, error)) &&
           parse_url_style(value_of(sources, SETTING_S3_URL_STYLE), &s3->style, error) &&
           parse_seconds(value_of(sources, SETTING_S3_TIMEOUT), &s3->timeout_seconds, error) &&
           parse_seconds(value_of(sources, SETTING_PRESIGN_SECONDS), &s3->presign_seconds, error);
}

static bool read_maintenance(const SettingSources *sources, MaintenanceOptions *options, Error *error)
{
    options->duckdb.program = value_of(sources, SETTING_DUCKDB);
    options->duckdb.work_dir = value_of(sources, SETTING_WORK_DIR);
    return parse_scheduling(value_of(sources, SETTING_MAINTENANCE), &options->scheduling, error) &&
           parse_seconds(value_of(sources, SETTING_MAINTENANCE_INTERVAL), &options->interval_seconds, error) &&
           parse_count(value_of(sources, SETTING_FLUSH_ROWS), &options->flush_rows, error) &&
           parse_size(value_of(sources, SETTING_JOB_MEMORY), &options->duckdb.memory, error) &&
           (options->duckdb.memory >= LEAST_JOB_MEMORY ||
            error_set(error, ERROR_INVALID_REQUEST, "--job-memory must be at least %zuMB",
                      LEAST_JOB_MEMORY / MEBIBYTE));
}

static bool read_iceberg(const SettingSources *sources, IcebergOptions *options, Error *error)
{
    return parse_size(value_of(sources, SETTING_ICEBERG_COPY_LIMIT), &options->copy_limit, error) &&
           parse_count(value_of(sources, SETTING_ICEBERG_SNAPSHOTS), &options->snapshot_count, error) &&
           (options->snapshot_count <= ICEBERG_SNAPSHOT_LIMIT ||
            error_set(error, ERROR_INVALID_REQUEST, "--iceberg-snapshots may be at most %d", ICEBERG_SNAPSHOT_LIMIT));
}

static bool add_lake(Arena *arena, const SettingSources *sources, const char *name, Config *config, Error *error)
{
    LakeOptions *lake = VECTOR_ADD(arena, &config->catalog.lakes);
    TextList grants = list_of(sources, SETTING_GRANT_CLAIM);

    lake->name = name;
    lake->database = value_of(sources, SETTING_DATABASE);
    lake->metadata_schema = value_of(sources, SETTING_METADATA_SCHEMA);
    lake->format_version = value_of(sources, SETTING_FORMAT_VERSION);
    lake->data_path = value_of(sources, SETTING_DATA_PATH);
    if (lake->data_path != NULL && lake->data_path[strlen(lake->data_path) - 1] != '/')
        lake->data_path = arena_printf(arena, "%s/", lake->data_path);
    lake->allowed_paths = list_of(sources, SETTING_ALLOW_PATH);
    lake->read_only = is_on(sources, SETTING_READ_ONLY);
    if (grants.count > 0 && config->catalog.oidc.issuer == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "--grant-claim needs --oidc-issuer");
    VECTOR_EACH (grant, &grants) {
        if (!parse_claim_grant(arena, *grant, VECTOR_ADD(arena, &lake->claim_grants), error))
            return false;
    }
    return read_s3(arena, sources, &lake->s3, error) && read_maintenance(sources, &lake->maintenance, error) &&
           read_iceberg(sources, &lake->iceberg, error);
}

static bool refuse_unused(const SettingSources *sources, size_t weakest, const char *reason, Error *error)
{
    static const SettingId OF_EXTERNAL_LAKE[] = {SETTING_DATA_PATH, SETTING_METADATA_SCHEMA};

    for (size_t i = 0; i < COUNT_OF(OF_EXTERNAL_LAKE); i++) {
        if (strongest(sources, OF_EXTERNAL_LAKE[i]) <= weakest)
            return error_set(error, ERROR_INVALID_REQUEST, "--%s %s", SETTINGS[OF_EXTERNAL_LAKE[i]].flag, reason);
    }
    return true;
}

/* --data-dir and --database are two answers to one question, so the stronger source decides between them. */
static bool add_default_lake(Arena *arena, const SettingSources *sources, Config *config, Error *error)
{
    size_t embedded = strongest(sources, SETTING_DATA_DIR);
    size_t external = strongest(sources, SETTING_DATABASE);

    if (embedded == SOURCE_COUNT && external == SOURCE_COUNT)
        return refuse_unused(sources, FROM_FILE, "needs --database", error);
    if (embedded == external)
        return error_set(error, ERROR_INVALID_REQUEST, "give --data-dir or --database, not both");
    if (!add_lake(arena, sources, DEFAULT_LAKE, config, error))
        return false;
    if (external < embedded)
        return true;
    LakeOptions *lake = &config->catalog.lakes.items[0];

    lake->database = lake->data_path = lake->metadata_schema = NULL;
    config->data_dir = value_of(sources, SETTING_DATA_DIR);
    return refuse_unused(sources, embedded, "goes with --database; --data-dir keeps everything inside DIR", error);
}

static bool add_lakes(Arena *arena, const SettingSources *all, ConfigFile *file, Config *config, Error *error)
{
    const LakeSection *default_section = NULL;

    VECTOR_EACH (section, &file->lakes) {
        if (text_same_name(section->name, DEFAULT_LAKE))
            default_section = section;
    }
    SettingSources sources = sources_of_lake(all, default_section);

    if (!add_default_lake(arena, &sources, config, error))
        return false;
    bool has_default = config->catalog.lakes.count > 0;

    VECTOR_EACH (section, &file->lakes) {
        if (section == default_section && has_default)
            continue;
        if (section->settings.values[SETTING_DATABASE] == NULL)
            return error_set(error, ERROR_INVALID_REQUEST, "%s, line %d: lake \"%s\" has no database",
                             value_of(all, SETTING_CONFIG), section->line, section->name);
        sources = sources_of_lake(all, section);
        if (!add_lake(arena, &sources, section->name, config, error))
            return false;
    }
    if (config->catalog.lakes.count > 0)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "there is no lake to serve");
    return error_hint(error, "give --data-dir DIR, --database URL, or --config FILE with a lake in it");
}

static bool read_oidc(const SettingSources *all, CatalogOptions *catalog, Error *error)
{
    OidcOptions *oidc = &catalog->oidc;

    *oidc = (OidcOptions){.issuer = value_of(all, SETTING_OIDC_ISSUER),
                          .audience = value_of(all, SETTING_OIDC_AUDIENCE),
                          .keys_url = value_of(all, SETTING_OIDC_KEYS_URL),
                          .ca_file = value_of(all, SETTING_OIDC_CA_FILE)};
    if (oidc->issuer == NULL && oidc->audience == NULL && oidc->keys_url == NULL && oidc->ca_file == NULL)
        return true;
    if (oidc->issuer == NULL || oidc->audience == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "OIDC needs both --oidc-issuer and --oidc-audience");
    if (value_of(all, SETTING_AUTH) != NULL && !catalog->authenticates)
        return error_set(error, ERROR_INVALID_REQUEST, "--oidc-issuer needs authentication, and --auth is false");
    catalog->authenticates = true;
    return true;
}

static bool read_access(const SettingSources *all, Config *config, Error *error)
{
    CatalogOptions *catalog = &config->catalog;
    DispatchOptions *dispatch = &config->dispatch;

    config->tls_cert = value_of(all, SETTING_TLS_CERT);
    config->tls_key = value_of(all, SETTING_TLS_KEY);
    catalog->authenticates = is_on(all, SETTING_AUTH);
    dispatch->public_metrics = is_on(all, SETTING_PUBLIC_METRICS);
    dispatch->allowed_hosts = list_of(all, SETTING_ALLOW_HOST);
    dispatch->allows_numeric_hosts = is_on(all, SETTING_INSECURE);
    if ((config->tls_cert == NULL) != (config->tls_key == NULL))
        return error_set(error, ERROR_INVALID_REQUEST, "give both --tls-cert and --tls-key");
    if (!read_oidc(all, catalog, error))
        return false;
    if (catalog->authenticates || is_on(all, SETTING_INSECURE) || host_is_loopback(config->host))
        return true;
    error_fill(error, ERROR_FORBIDDEN, "without authentication, Tarn listens on loopback addresses only");
    return error_hint(error,
                      "add --auth; or --insecure, which lets anyone who reaches the port read and change the lake");
}

bool config_load(Arena *arena, int count, char *const *arguments, Config *config, Error *error)
{
    SettingSources all = {0};
    ConfigFile file = {0};

    *config = (Config){.argument_count = count, .arguments = arguments};
    if (!settings_read_flags(arena, count, arguments, &all.from[FROM_FLAGS], error) ||
        !settings_read_environment(arena, &all.from[FROM_ENVIRONMENT], error) ||
        !settings_read_aws_environment(arena, &all.from[FROM_AWS_ENVIRONMENT], error))
        return false;
    const char *path = value_of(&all, SETTING_CONFIG);

    if (path != NULL && !config_file_read(arena, path, &file, error))
        return false;
    all.from[FROM_FILE] = file.top;
    return parse_address(arena, value_of(&all, SETTING_LISTEN), &config->host, &config->port, error) &&
           parse_size(value_of(&all, SETTING_MAX_BODY), &config->body_limit, error) &&
           parse_size(value_of(&all, SETTING_CACHE_SIZE), &config->catalog.cache_bytes, error) &&
           parse_size(value_of(&all, SETTING_MAX_PARSER_MEMORY), &config->dispatch.parser_memory_limit, error) &&
           parse_threads(value_of(&all, SETTING_WORKERS), &config->catalog.worker_count, error) &&
           parse_log_level(value_of(&all, SETTING_LOG_LEVEL), &config->log_level, error) &&
           parse_log_format(value_of(&all, SETTING_LOG_FORMAT), &config->logs_json, error) &&
           parse_count(value_of(&all, SETTING_MAX_REQUESTS), &config->dispatch.request_limit, error) &&
           parse_seconds(value_of(&all, SETTING_CLIENT_TIMEOUT), &config->client_timeout_seconds, error) &&
           parse_seconds(value_of(&all, SETTING_COMMIT_TIMEOUT), &config->catalog.commit_timeout_seconds, error) &&
           read_access(&all, config, error) && add_lakes(arena, &all, &file, config, error);
}
