/* The configuration file, read with libconfuse. */
#include "settings.h"

#include <confuse.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define FILE_SIZE_LIMIT MEBIBYTE
#define LAKE_NAME_LIMIT 63
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* libconfuse's callbacks take no context. */
static struct {
    Arena *arena;
    const char *path, *folder;
    ConfigFile *file;
    Layer section; /* of the lake being read */
    Error *error;
    bool failed;
} reading;

static int fail_at(const cfg_t *cfg)
{
    error_prefix_message(reading.error, "%s, line %d", reading.path, cfg->line);
    reading.failed = true;
    return -1;
}

/* libconfuse ends an unquoted value at a + or an =, and takes the rest of it for the next key. */
static bool resembles_a_key(const char *word)
{
    Suggestion suggestion = {.typed = word};

    suggestion_offer(&suggestion, "lake");
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        suggestion_offer(&suggestion, setting_key(reading.arena, id));
    return suggestion.best != NULL && parse_is_plain_word(word);
}

static void on_syntax_error(cfg_t *cfg, const char *format, va_list arguments)
{
    Suggestion suggestion = {0};
    char message[256];

    if (reading.failed)
        return;
    (void)vsnprintf(message, sizeof message, format, arguments);
    char *rest = arena_copy_text(reading.arena, message);
    const char *lead = strsep(&rest, "'");

    suggestion.typed = strsep(&rest, "'");
    if (suggestion.typed != NULL && strlen(suggestion.typed) > 1 && !resembles_a_key(suggestion.typed))
        error_fill(reading.error, ERROR_INVALID_REQUEST, "%s(not shown: it may be part of a secret that needs quotes)",
                   lead);
    else
        error_fill(reading.error, ERROR_INVALID_REQUEST, "%s", message);
    for (const cfg_opt_t *option = cfg->opts; suggestion.typed != NULL && option->name != NULL; option++)
        suggestion_offer(&suggestion, option->name);
    if (suggestion.best != NULL && suggestion.distance > 0)
        error_fill_hint(reading.error, "did you mean %s?", suggestion.best);
    fail_at(cfg);
}

static int on_value(cfg_t *cfg, cfg_opt_t *option, const char *value, void *result)
{
    Layer *layer = cfg_title(cfg) != NULL ? &reading.section : &reading.file->top;

    *(const char **)result = value;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (text_equal(option->name, setting_key(reading.arena, id)) &&
            !layer_set(reading.arena, layer, id, value, reading.folder, reading.error)) {
            error_prefix_message(reading.error, "%s", option->name);
            return fail_at(cfg);
        }
    }
    return 0;
}

static int on_lake_end(cfg_t *cfg, cfg_opt_t *option)
{
    const char *name = cfg_title(cfg_opt_getnsec(option, cfg_opt_size(option) - 1));

    if (name[0] == '\0' || strlen(name) > LAKE_NAME_LIMIT || !parse_is_plain_word(name)) {
        error_fill(reading.error, ERROR_INVALID_REQUEST, "a lake's name is 1 to %d letters, digits, _ or -",
                   LAKE_NAME_LIMIT);
        return fail_at(cfg);
    }
    VECTOR_EACH (earlier, &reading.file->lakes) {
        if (text_same_name(earlier->name, name)) {
            error_fill(reading.error, ERROR_INVALID_REQUEST, "there are two lakes named \"%s\"", name);
            return fail_at(cfg);
        }
    }
    LakeSection section = {arena_copy_text(reading.arena, name), cfg->line, reading.section};

    *VECTOR_ADD(reading.arena, &reading.file->lakes) = section;
    reading.section = (Layer){0};
    return 0;
}

/* Returns how many options it wrote. */
static size_t describe_options(cfg_opt_t *options, bool of_lake)
{
    size_t count = 0;

    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (id == SETTING_CONFIG || (of_lake && SETTINGS[id].scope == SCOPE_SERVER))
            continue;
        cfg_flag_t flags = CFGF_NODEFAULT | (SETTINGS[id].is_list ? CFGF_LIST : 0);

        options[count++] = (cfg_opt_t)CFG_STR_CB(setting_key(reading.arena, id), NULL, flags, on_value);
    }
    return count;
}

static bool load_text(Arena *arena, const char *path, char **text, Error *error)
{
    FILE *stream = fopen(path, "re");

    if (stream == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot read %s: %s", path, strerror(errno));
    *text = arena_alloc(arena, FILE_SIZE_LIMIT + 2);
    size_t size = fread(*text, 1, FILE_SIZE_LIMIT + 1, stream);
    int failure = ferror(stream) ? errno : 0;

    fclose(stream);
    if (failure != 0)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot read %s: %s", path, strerror(failure));
    if (size > FILE_SIZE_LIMIT || strlen(*text) != size)
        return error_set(error, ERROR_INVALID_REQUEST, "%s is not UTF-8 text of at most 1MB", path);
    if (text_starts_with(*text, BYTE_ORDER_MARK))
        *text += strlen(BYTE_ORDER_MARK);
    return true;
}

/*
 * libconfuse 3.3 counts each comment as extra lines, which would put every error on the wrong one, and takes the end
 * of the file for a closing brace. So comments are blanked, and braces counted, beforehand. A lone CR becomes LF,
 * the only line end that libconfuse counts.
 */
static bool blank_comments(const char *path, char *text, Error *error)
{
    char quote = '\0';
    int depth = 0;
    int line = 1;
    int opened_on = 0;

    for (char *at = text; *at != '\0'; at++) {
        if (quote == '\0' && *at == '\r' && at[1] != '\n')
            *at = '\n';
        line += *at == '\n';
        if (quote != '\0') {
            if (*at == '\\' && (at[1] == quote || at[1] == '\\'))
                at++;
            else if (*at == quote)
                quote = '\0';
        } else if (*at == '#') {
            memset(at, ' ', strcspn(at, "\r\n"));
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
            opened_on = depth == 0 ? line : opened_on;
        } else if (*at == '{' || *at == '}') {
            opened_on = depth == 0 ? line : opened_on;
            depth += *at == '{' ? 1 : -1;
        }
    }
    if (depth > 0 || quote != '\0')
        return error_set(error, ERROR_INVALID_REQUEST, "%s, line %d: a %s is never closed", path, opened_on,
                         quote != '\0' ? "quote from here on" : "brace");
    return true;
}

bool config_file_read(Arena *arena, const char *path, ConfigFile *file, Error *error)
{
    cfg_opt_t lake_options[SETTING_COUNT + 1] = {0};
    cfg_opt_t top_options[SETTING_COUNT + 2] = {0};
    char *text;

    if (!load_text(arena, path, &text, error) || !blank_comments(path, text, error))
        return false;
    reading = (__typeof__(reading)){
        .arena = arena, .path = path, .folder = dirname(arena_copy_text(arena, path)), .file = file, .error = error};
    describe_options(lake_options, true);
    size_t count = describe_options(top_options, false);

    top_options[count] = (cfg_opt_t)CFG_SEC("lake", lake_options, CFGF_MULTI | CFGF_TITLE | CFGF_NO_TITLE_DUPES);
    top_options[count].validcb = on_lake_end;
    cfg_t *cfg = cfg_init(top_options, CFGF_NONE);

    cfg_set_error_function(cfg, on_syntax_error);
    bool parsed = cfg_parse_buf(cfg, text) == CFG_SUCCESS;

    if (!parsed && !reading.failed) {
        error_fill(error, ERROR_INVALID_REQUEST, "syntax error");
        fail_at(cfg);
    }
    cfg_free(cfg);
    reading = (__typeof__(reading)){0};
    return parsed;
}
