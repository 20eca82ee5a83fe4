#include "text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "progress.h"
#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define USUAL_COLUMNS 80
#define NOT_UTF8 UINT32_MAX

/* Takes one character from text that is not empty, or else one byte that begins none. */
static Bytes take_character(Bytes *rest, uint32_t *code)
{
    unsigned char first = (unsigned char)rest->data[0];
    Bytes taken = {rest->data, first < 0x80 ? 1 : first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2};

    if (taken.size > rest->size || !text_is_utf8(taken)) {
        taken.size = 1;
        *code = NOT_UTF8;
    } else {
        *code = taken.size == 1 ? first : first & (0x7FU >> taken.size);
        for (size_t i = 1; i < taken.size; i++)
            *code = *code << 6 | ((unsigned char)taken.data[i] & 0x3F);
    }
    *rest = (Bytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *terminal_escape(Arena *arena, Bytes text)
{
    Buffer escaped = {0};
    uint32_t code;

    while (text.size > 0) {
        Bytes character = take_character(&text, &code);

        if (code == '\n' || code == '\r' || code == '\t')
            buffer_add_text(&escaped, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        else if (code != NOT_UTF8 && !is_control(code))
            buffer_add(&escaped, character.data, character.size);
        else if (character.size == 1)
            buffer_printf(&escaped, "\\x%02x", (unsigned char)character.data[0]);
        else
            buffer_printf(&escaped, "\\u%04" PRIx32, code);
    }
    return buffer_finish(&escaped, arena);
}

/* The text is UTF-8 whatever the user's locale is, and the rest of Tarn relies on the C locale. */
static size_t character_width(uint32_t code)
{
    static locale_t unicode;

    if (code < 0x80)
        return 1;
    if (unicode == (locale_t)0)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code);

    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t terminal_width(const char *text)
{
    size_t width = 0;
    uint32_t code;

    for (Bytes rest = bytes_of(text); rest.size > 0; width += character_width(code))
        take_character(&rest, &code);
    return width;
}

const char *terminal_shorten(Arena *arena, const char *text, size_t width)
{
    Bytes rest = bytes_of(text);
    const char *end = text;
    uint32_t code;

    if (terminal_width(text) <= width)
        return text;
    for (size_t used = 0; used < width; used += character_width(code)) {
        end = rest.data;
        take_character(&rest, &code);
    }
    return arena_printf(arena, "%.*s\xE2\x80\xA6", (int)(end - text), text);
}

size_t terminal_columns(FILE *out)
{
    struct winsize size;

    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0)
        return SIZE_MAX;
    return size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

void terminal_line(FILE *out, const char *format, ...)
{
    Arena *arena = arena_new();
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    progress_clear();
    /* The two may go to one file, and must keep their order there. */
    if (out == stderr)
        fflush(stdout);
    fprintf(out, "%s\n", terminal_escape(arena, bytes_of(text)));
    free(text);
    arena_free(arena);
}

/* Outside its strings, JSON has only ASCII. Inside them, it has already escaped all below U+0020. */
void terminal_json(Bytes document)
{
    uint32_t code;

    progress_clear();
    while (document.size > 0) {
        Bytes character = take_character(&document, &code);

        if (code == NOT_UTF8 || (code >= 0x7F && is_control(code)))
            printf("\\u%04" PRIx32, code == NOT_UTF8 ? 0xFFFD : code);
        else if (code >= 0x20)
            fwrite_unlocked(character.data, 1, character.size, stdout);
    }
    putchar('\n');
}

void terminal_csv(Arena *arena, Bytes text)
{
    progress_clear();
    if (!isatty(STDOUT_FILENO)) {
        fwrite(text.data, 1, text.size, stdout);
        return;
    }
    while (text.size > 0) {
        const char *end = memchr(text.data, '\n', text.size);
        size_t size = end == NULL ? text.size : (size_t)(end - text.data);
        size_t taken = size + (end != NULL);

        puts(terminal_escape(arena, (Bytes){text.data, size - (size > 0 && text.data[size - 1] == '\r')}));
        text = (Bytes){text.data + taken, text.size - taken};
    }
}

const char *terminal_count(Arena *arena, int64_t count)
{
    const char *digits = arena_printf(arena, "%" PRId64, count);
    Buffer grouped = {0};

    if (count < 1000 || !isatty(STDOUT_FILENO))
        return digits;
    for (size_t left = strlen(digits); left > 0; left--) {
        if (left % 3 == 0 && grouped.size > 0)
            buffer_add_char(&grouped, ',');
        buffer_add_char(&grouped, *digits++);
    }
    return buffer_finish(&grouped, arena);
}

const char *terminal_amount(Arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", terminal_count(arena, count), noun, count == 1 ? "" : "s");
}

const char *terminal_size(Arena *arena, int64_t bytes)
{
    static const char *const UNITS[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;

    if (bytes < 1024)
        return arena_printf(arena, "%" PRId64 " B", bytes);
    for (; size >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %s", size, UNITS[unit]);
}
