/* The settings of `tarn serve`, as text, as each source gives them. config.c combines the sources. */
#ifndef TARN_CLI_CONFIG_SETTINGS_H
#define TARN_CLI_CONFIG_SETTINGS_H

#include "tarn/auth.h"
#include "tarn/base/log.h"
#include "tarn/maintain.h"

typedef enum {
    SETTING_DATA_DIR,
    SETTING_DATABASE,
    SETTING_CONFIG,
    SETTING_DATA_PATH,
    SETTING_METADATA_SCHEMA,
    SETTING_READ_ONLY,
    SETTING_ALLOW_PATH,
    SETTING_FORMAT_VERSION,
    SETTING_S3_ENDPOINT,
    SETTING_S3_REGION,
    SETTING_S3_KEY_ID,
    SETTING_S3_SECRET,
    SETTING_S3_SESSION_TOKEN,
    SETTING_S3_URL_STYLE,
    SETTING_S3_CA_FILE,
    SETTING_S3_TIMEOUT,
    SETTING_S3_WEB_IDENTITY_FILE,
    SETTING_S3_WEB_IDENTITY_ROLE,
    SETTING_S3_PROFILE,
    SETTING_S3_CONTAINER_URL,
    SETTING_S3_CONTAINER_TOKEN,
    SETTING_S3_CONTAINER_TOKEN_FILE,
    SETTING_S3_METADATA_URL,
    SETTING_S3_ROLE,
    SETTING_S3_EXTERNAL_ID,
    SETTING_S3_CLIENT_ROLE,
    SETTING_S3_STS_ENDPOINT,
    SETTING_GCS_KEY_FILE,
    SETTING_GCS_METADATA_URL,
    SETTING_GCS_ENDPOINT,
    SETTING_AZURE_ACCOUNT,
    SETTING_AZURE_ENDPOINT,
    SETTING_AZURE_KEY,
    SETTING_AZURE_SAS,
    SETTING_AZURE_CLIENT_SECRET,
    SETTING_AZURE_TOKEN_FILE,
    SETTING_AZURE_METADATA_URL,
    SETTING_AZURE_TENANT_ID,
    SETTING_AZURE_CLIENT_ID,
    SETTING_AZURE_AUTHORITY,
    SETTING_AZURE_CA_FILE,
    SETTING_AZURE_TIMEOUT,
    SETTING_PRESIGN_SECONDS,
    SETTING_MAINTENANCE,
    SETTING_MAINTENANCE_INTERVAL,
    SETTING_FLUSH_ROWS,
    SETTING_JOB_MEMORY,
    SETTING_DUCKDB,
    SETTING_WORK_DIR,
    SETTING_ICEBERG_SNAPSHOTS,
    SETTING_ICEBERG_COPY_LIMIT,
    SETTING_LISTEN,
    SETTING_TLS_CERT,
    SETTING_TLS_KEY,
    SETTING_AUTH,
    SETTING_ADMIN_TOKEN,
    SETTING_OIDC_ISSUER,
    SETTING_OIDC_AUDIENCE,
    SETTING_OIDC_KEYS_URL,
    SETTING_OIDC_CA_FILE,
    SETTING_GRANT_CLAIM,
    SETTING_PUBLIC_METRICS,
    SETTING_INSECURE,
    SETTING_ALLOW_HOST,
    SETTING_CACHE_SIZE,
    SETTING_WORKERS,
    SETTING_MAX_CONNECTIONS,
    SETTING_MAX_BODY,
    SETTING_MAX_UPLOAD,
    SETTING_MAX_PARSER_MEMORY,
    SETTING_MAX_REQUESTS,
    SETTING_CLIENT_TIMEOUT,
    SETTING_COMMIT_TIMEOUT,
    SETTING_AUDIT_READS,
    SETTING_SLOW_PLAN,
    SETTING_LOG_LEVEL,
    SETTING_LOG_FORMAT,
    SETTING_COUNT,
} SettingId;

typedef enum {
    KIND_TEXT,
    KIND_PATH,
    KIND_DATABASE,
    KIND_SWITCH,
    KIND_FORMAT,
    KIND_ADDRESS,
    KIND_SIZE,
    KIND_THREADS,
    KIND_LOG_LEVEL,
    KIND_ENDPOINT,
    KIND_REGION,
    KIND_NAME,
    KIND_URL,
    KIND_KEY,
    KIND_URL_STYLE,
    KIND_SECONDS,
    KIND_COUNT,
    KIND_LOG_FORMAT,
    KIND_PROVIDER_URL,
    KIND_CLAIM_GRANT,
    KIND_HOST,
    KIND_SCHEDULING,
} SettingKind;

typedef enum {
    SCOPE_SERVER,
    SCOPE_ONE_LAKE,   /* outside a lake's section, it applies to the lake named default */
    SCOPE_EVERY_LAKE, /* outside a lake's section, it applies to all lakes */
    SCOPE_LOCATION,   /* the same, and a location's section may have it too */
} SettingScope;

typedef struct {
    const char *flag; /* the file's key has _ for -, and the variable is TARN_ and the key in capitals */
    const char *placeholder;
    SettingKind kind;
    SettingScope scope;
    const char *fallback;
    const char *help;
    bool is_list;
} Setting;

extern const Setting SETTINGS[SETTING_COUNT];

/* What one source says. Every value has passed its check, and paths are absolute. */
typedef struct {
    const char *values[SETTING_COUNT]; /* NULL if not set; of a list, the last */
    TextList lists[SETTING_COUNT];
} SettingValues;

typedef struct {
    const char *path;
    SettingValues settings;
} LocationSection;

typedef VECTOR(LocationSection) LocationSections;

typedef struct {
    const char *name;
    int line;
    SettingValues settings;
    LocationSections locations;
} LakeSection;

typedef struct {
    SettingValues top;
    LocationSections locations;
    VECTOR(LakeSection) lakes;
} ConfigFile;

/* settings.c */
const char *setting_key(Arena *arena, SettingId id);
/* Checks and stores a value. A relative path is taken from `folder`, or from the working folder if that is NULL. */
bool settings_set(Arena *arena, SettingValues *settings, SettingId id, const char *text, const char *folder,
                  Error *error);
bool settings_read_flags(Arena *arena, int count, char *const *arguments, SettingValues *settings, Error *error);
bool settings_read_environment(Arena *arena, SettingValues *settings, Error *error);
/* Logs each TARN_* variable that resembles a setting's. Clients and Kubernetes set others, which are passed over. */
void settings_warn_of_unknown_variables(Arena *arena);
/* The variables that the clouds' own libraries read. */
bool settings_read_cloud_environment(Arena *arena, SettingValues *settings, Error *error);

/* file.c */
bool config_file_read(Arena *arena, const char *path, ConfigFile *file, Error *error);

/* parse.c */
bool parse_switch(const char *text, bool *on, Error *error);
bool parse_size(const char *text, size_t *size, Error *error);
bool parse_threads(const char *text, size_t *count, Error *error);
bool parse_count(const char *text, size_t *count, Error *error);
bool parse_scheduling(const char *text, Scheduling *scheduling, Error *error);
bool parse_log_format(const char *text, bool *is_json, Error *error);
/* LEVEL:CLAIM=VALUE */
bool parse_claim_grant(Arena *arena, const char *text, Grant *grant, Error *error);
bool parse_log_level(const char *text, LogLevel *level, Error *error);
bool parse_address(Arena *arena, const char *text, const char **host, int *port, Error *error);
bool parse_path(Arena *arena, const char *text, const char *folder, const char **path, Error *error);
bool parse_database(const char *text, Error *error);
/* `*endpoint` has a scheme in lower case, and no final slash. */
bool parse_endpoint(Arena *arena, const char *text, const char **endpoint, Error *error);
bool parse_url_style(const char *text, S3Style *style, Error *error);
bool parse_seconds(const char *text, int64_t *seconds, Error *error);
/* Whether a word that the user mistyped is plain enough to repeat: it cannot be a connection string. */
bool parse_is_plain_word(const char *text);

#endif
