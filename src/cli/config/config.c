/* Choosing each setting's value among flags, environment and file, and checking the settings against each other. */
#include "config.h"

#include <string.h>

#include "sources.h"
#include "stores.h"
#include "tarn/base/digest.h"
#include "tarn/base/host.h"
#include "tarn/base/text.h"

#define DEFAULT_LAKE "default"
#define ICEBERG_SNAPSHOT_LIMIT 1000
#define SHORTEST_ADMIN_TOKEN 24
#define LEAST_JOB_MEMORY (128 * MEBIBYTE)

static bool is_on(const SettingSources *sources, SettingId id)
{
    const char *value = sources_value(sources, id);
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
    sources.lake_locations = section->locations;
    return sources;
}

static bool read_maintenance(const SettingSources *sources, MaintenanceOptions *options, Error *error)
{
    options->duckdb.program = sources_value(sources, SETTING_DUCKDB);
    options->duckdb.work_dir = sources_value(sources, SETTING_WORK_DIR);
    return parse_scheduling(sources_value(sources, SETTING_MAINTENANCE), &options->scheduling, error) &&
           parse_seconds(sources_value(sources, SETTING_MAINTENANCE_INTERVAL), &options->interval_seconds, error) &&
           parse_count(sources_value(sources, SETTING_FLUSH_ROWS), &options->flush_rows, error) &&
           parse_size(sources_value(sources, SETTING_JOB_MEMORY), &options->duckdb.memory, error) &&
           (options->duckdb.memory >= LEAST_JOB_MEMORY ||
            error_set(error, ERROR_INVALID_REQUEST, "--job-memory must be at least %zuMB",
                      LEAST_JOB_MEMORY / MEBIBYTE));
}

static bool read_iceberg(const SettingSources *sources, IcebergOptions *options, Error *error)
{
    return parse_size(sources_value(sources, SETTING_ICEBERG_COPY_LIMIT), &options->copy_limit, error) &&
           parse_count(sources_value(sources, SETTING_ICEBERG_SNAPSHOTS), &options->snapshot_count, error) &&
           (options->snapshot_count <= ICEBERG_SNAPSHOT_LIMIT ||
            error_set(error, ERROR_INVALID_REQUEST, "--iceberg-snapshots may be at most %d", ICEBERG_SNAPSHOT_LIMIT));
}

static void add_values(Buffer *text, const SettingValues *settings)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (SETTINGS[id].scope == SCOPE_SERVER || id == SETTING_GRANT_CLAIM || id == SETTING_ADMIN_TOKEN)
            continue;
        buffer_add_quoted(text, settings->values[id] == NULL ? "" : settings->values[id], '"');
        VECTOR_EACH (item, &settings->lists[id])
            buffer_add_quoted(text, *item, '\'');
        buffer_add_char(text, ',');
    }
}

static void add_locations(Buffer *text, const LocationSections *locations)
{
    VECTOR_EACH (location, locations) {
        buffer_add_text(text, location->path);
        add_values(text, &location->settings);
    }
}

static const char *fingerprint(Arena *arena, const SettingSources *sources)
{
    char *hash = arena_alloc(arena, SHA256_TEXT_SIZE);
    SettingValues chosen;
    Buffer text = {0};

    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        chosen.values[id] = sources_value(sources, id);
        chosen.lists[id] = sources_list(sources, id);
    }
    add_values(&text, &chosen);
    add_locations(&text, &sources->locations);
    add_locations(&text, &sources->lake_locations);
    text_sha256((Bytes){text.data, text.size}, hash);
    buffer_free(&text);
    return hash;
}

static bool add_lake(Arena *arena, const SettingSources *sources, const char *name, Config *config, Error *error)
{
    LakeOptions *lake = VECTOR_ADD(arena, &config->catalog.lakes);
    TextList grants = sources_list(sources, SETTING_GRANT_CLAIM);

    lake->name = name;
    lake->database = sources_value(sources, SETTING_DATABASE);
    lake->metadata_schema = sources_value(sources, SETTING_METADATA_SCHEMA);
    lake->format_version = sources_value(sources, SETTING_FORMAT_VERSION);
    lake->data_path = sources_value(sources, SETTING_DATA_PATH);
    if (lake->data_path != NULL && lake->data_path[strlen(lake->data_path) - 1] != '/')
        lake->data_path = arena_printf(arena, "%s/", lake->data_path);
    lake->admin_token = sources_value(sources, SETTING_ADMIN_TOKEN);
    lake->fingerprint = fingerprint(arena, sources);
    lake->read_only = is_on(sources, SETTING_READ_ONLY);
    if (lake->admin_token != NULL && strlen(lake->admin_token) < SHORTEST_ADMIN_TOKEN) {
        error_fill(error, ERROR_INVALID_REQUEST, "--admin-token must have at least %d characters",
                   SHORTEST_ADMIN_TOKEN);
        return error_hint(error, "`openssl rand -hex 24` makes a good one");
    }
    if (grants.count > 0 && config->catalog.oidc.issuer == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "--grant-claim needs --oidc-issuer");
    VECTOR_EACH (grant, &grants) {
        if (!parse_claim_grant(arena, *grant, VECTOR_ADD(arena, &lake->claim_grants), error))
            return false;
    }
    return stores_read(arena, sources, &lake->storage, error) && read_maintenance(sources, &lake->maintenance, error) &&
           read_iceberg(sources, &lake->iceberg, error);
}

static bool refuse_unused(const SettingSources *sources, size_t weakest, const char *reason, Error *error)
{
    static const SettingId OF_EXTERNAL_LAKE[] = {SETTING_DATA_PATH, SETTING_METADATA_SCHEMA};

    for (size_t i = 0; i < COUNT_OF(OF_EXTERNAL_LAKE); i++) {
        if (sources_strongest(sources, OF_EXTERNAL_LAKE[i]) <= weakest)
            return error_set(error, ERROR_INVALID_REQUEST, "--%s %s", SETTINGS[OF_EXTERNAL_LAKE[i]].flag, reason);
    }
    return true;
}

/* --data-dir and --database are two answers to one question, so the stronger source decides between them. */
static bool add_default_lake(Arena *arena, const SettingSources *sources, Config *config, Error *error)
{
    size_t embedded = sources_strongest(sources, SETTING_DATA_DIR);
    size_t external = sources_strongest(sources, SETTING_DATABASE);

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
    config->data_dir = sources_value(sources, SETTING_DATA_DIR);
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
                             sources_value(all, SETTING_CONFIG), section->line, section->name);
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

    *oidc = (OidcOptions){.issuer = sources_value(all, SETTING_OIDC_ISSUER),
                          .audience = sources_value(all, SETTING_OIDC_AUDIENCE),
                          .keys_url = sources_value(all, SETTING_OIDC_KEYS_URL),
                          .ca_file = sources_value(all, SETTING_OIDC_CA_FILE)};
    if (oidc->issuer == NULL && oidc->audience == NULL && oidc->keys_url == NULL && oidc->ca_file == NULL)
        return true;
    if (oidc->issuer == NULL || oidc->audience == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "OIDC needs both --oidc-issuer and --oidc-audience");
    if (sources_value(all, SETTING_AUTH) != NULL && !catalog->authenticates)
        return error_set(error, ERROR_INVALID_REQUEST, "--oidc-issuer needs authentication, and --auth is false");
    catalog->authenticates = true;
    return true;
}

static bool read_access(const SettingSources *all, Config *config, Error *error)
{
    CatalogOptions *catalog = &config->catalog;
    DispatchOptions *dispatch = &config->dispatch;

    config->tls_cert = sources_value(all, SETTING_TLS_CERT);
    config->tls_key = sources_value(all, SETTING_TLS_KEY);
    catalog->authenticates = is_on(all, SETTING_AUTH);
    dispatch->public_metrics = is_on(all, SETTING_PUBLIC_METRICS);
    dispatch->allowed_hosts = sources_list(all, SETTING_ALLOW_HOST);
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
        !settings_read_cloud_environment(arena, &all.from[FROM_CLOUD_ENVIRONMENT], error))
        return false;
    const char *path = sources_value(&all, SETTING_CONFIG);

    if (path != NULL && !config_file_read(arena, path, &file, error))
        return false;
    all.from[FROM_FILE] = file.top;
    all.locations = file.locations;
    config->dispatch.audits_reads = is_on(&all, SETTING_AUDIT_READS);
    return parse_address(arena, sources_value(&all, SETTING_LISTEN), &config->host, &config->port, error) &&
           parse_size(sources_value(&all, SETTING_MAX_BODY), &config->body_limit, error) &&
           parse_size(sources_value(&all, SETTING_MAX_UPLOAD), &config->catalog.upload_limit, error) &&
           parse_size(sources_value(&all, SETTING_CACHE_SIZE), &config->catalog.cache_bytes, error) &&
           parse_size(sources_value(&all, SETTING_MAX_PARSER_MEMORY), &config->dispatch.parser_memory_limit, error) &&
           parse_threads(sources_value(&all, SETTING_WORKERS), &config->catalog.worker_count, error) &&
           parse_log_level(sources_value(&all, SETTING_LOG_LEVEL), &config->log_level, error) &&
           parse_log_format(sources_value(&all, SETTING_LOG_FORMAT), &config->logs_json, error) &&
           parse_count(sources_value(&all, SETTING_MAX_REQUESTS), &config->dispatch.request_limit, error) &&
           parse_seconds(sources_value(&all, SETTING_CLIENT_TIMEOUT), &config->client_timeout_seconds, error) &&
           parse_seconds(sources_value(&all, SETTING_COMMIT_TIMEOUT), &config->catalog.commit_timeout_seconds, error) &&
           parse_count(sources_value(&all, SETTING_MAX_CONNECTIONS), &config->catalog.connection_limit, error) &&
           parse_count(sources_value(&all, SETTING_SLOW_PLAN), &config->dispatch.slow_plan_millis, error) &&
           read_access(&all, config, error) && add_lakes(arena, &all, &file, config, error);
}
