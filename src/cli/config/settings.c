/* Checking the value of a setting, and reading settings from the command line and the environment. */
#include "settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define VARIABLE_PREFIX "TARN_"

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
    case KIND_NAME:
        return parse_is_plain_word(text) || error_set(error, ERROR_INVALID_REQUEST, "expected letters and digits");
    case KIND_URL:
        return text_starts_with(text, "https://") || text_starts_with(text, "http://") ||
               error_set(error, ERROR_INVALID_REQUEST, "expected a URL that begins with https:// or http://");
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
    return error_hint(error, "tarn serve --help lists the flags");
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

void settings_warn_of_unknown_variables(Arena *arena)
{
    const char *names[SETTING_COUNT];

    for (SettingId id = 0; id < SETTING_COUNT; id++)
        names[id] = variable_name(arena, id) + strlen(VARIABLE_PREFIX);
    for (char **entry = environ; *entry != NULL; entry++) {
        if (strncasecmp(*entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
            continue;
        const char *name = arena_copy_bytes(arena, (Bytes){*entry, strcspn(*entry, "=")});
        Suggestion suggestion = {.typed = name + strlen(VARIABLE_PREFIX)};

        for (SettingId id = 0; id < SETTING_COUNT; id++)
            suggestion_offer(&suggestion, names[id]);
        if (suggestion.best == NULL)
            continue;
        const char *meant = arena_printf(arena, VARIABLE_PREFIX "%s", suggestion.best);

        if (!text_equal(name, meant))
            log_write(LOG_WARNING, "the variable %s is not a setting, and is ignored; did you mean %s?", name, meant);
    }
}

/* ECS gives only a path, on an address that its documentation fixes. */
#define ECS_ORIGIN "http://169.254.170.2"

bool settings_read_cloud_environment(Arena *arena, SettingValues *settings, Error *error)
{
    /* Of two for one setting, the later wins. */
    static const struct {
        const char *name;
        SettingId id;
    } VARIABLES[] = {
        {"AWS_ENDPOINT_URL", SETTING_S3_ENDPOINT},
        {"AWS_ENDPOINT_URL_S3", SETTING_S3_ENDPOINT},
        {"AWS_ENDPOINT_URL_STS", SETTING_S3_STS_ENDPOINT},
        {"AWS_DEFAULT_REGION", SETTING_S3_REGION},
        {"AWS_REGION", SETTING_S3_REGION},
        {"AWS_ACCESS_KEY_ID", SETTING_S3_KEY_ID},
        {"AWS_SECRET_ACCESS_KEY", SETTING_S3_SECRET},
        {"AWS_SESSION_TOKEN", SETTING_S3_SESSION_TOKEN},
        {"AWS_CA_BUNDLE", SETTING_S3_CA_FILE},
        {"AWS_WEB_IDENTITY_TOKEN_FILE", SETTING_S3_WEB_IDENTITY_FILE},
        {"AWS_ROLE_ARN", SETTING_S3_WEB_IDENTITY_ROLE},
        {"AWS_PROFILE", SETTING_S3_PROFILE},
        {"AWS_CONTAINER_CREDENTIALS_FULL_URI", SETTING_S3_CONTAINER_URL},
        {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", SETTING_S3_CONTAINER_URL},
        {"AWS_CONTAINER_AUTHORIZATION_TOKEN", SETTING_S3_CONTAINER_TOKEN},
        {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", SETTING_S3_CONTAINER_TOKEN_FILE},
        {"GOOGLE_APPLICATION_CREDENTIALS", SETTING_GCS_KEY_FILE},
        {"AZURE_STORAGE_ACCOUNT", SETTING_AZURE_ACCOUNT},
        {"AZURE_STORAGE_KEY", SETTING_AZURE_KEY},
        {"AZURE_STORAGE_SAS_TOKEN", SETTING_AZURE_SAS},
        {"AZURE_TENANT_ID", SETTING_AZURE_TENANT_ID},
        {"AZURE_CLIENT_ID", SETTING_AZURE_CLIENT_ID},
        {"AZURE_CLIENT_SECRET", SETTING_AZURE_CLIENT_SECRET},
        {"AZURE_FEDERATED_TOKEN_FILE", SETTING_AZURE_TOKEN_FILE},
        {"AZURE_AUTHORITY_HOST", SETTING_AZURE_AUTHORITY},
    };

    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i].name);

        if (value == NULL || value[0] == '\0')
            continue;
        if (VARIABLES[i].id == SETTING_S3_CONTAINER_URL && value[0] == '/')
            value = arena_printf(arena, ECS_ORIGIN "%s", value);
        if (!settings_set(arena, settings, VARIABLES[i].id, value, NULL, error))
            return error_context(error, "%s", VARIABLES[i].name);
    }
    return true;
}
