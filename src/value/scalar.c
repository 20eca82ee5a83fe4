/* Scalars to and from each text form. */
#include "scalar.h"
#include "number.h"
#include "temporal.h"
#include "type.h"

#include <stdio.h>

#include "tarn/base/text.h"

#define QUOTED_TEXT_LIMIT 80
#define UPPER_HEX "0123456789ABCDEF"
#define LOWER_HEX "0123456789abcdef"

static int hex_digit(char character)
{
    if (char_is_digit(character))
        return character - '0';
    int letter = (character | 0x20) - 'a';

    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

static bool scan_hex_byte(Scanner *scanner, unsigned char *byte)
{
    if (scan_rest(scanner).size < 2)
        return false;
    int high = hex_digit(*scanner->at++);
    int low = hex_digit(*scanner->at++);

    *byte = (unsigned char)(high * 16 + low);
    return high >= 0 && low >= 0;
}

static ParseProblem read_hex(Arena *arena, Scanner text, Bytes *bytes)
{
    unsigned char *data = arena_alloc(arena, scan_rest(&text).size / 2 + 1);

    *bytes = (Bytes){(char *)data, 0};
    while (!scan_done(&text))
        if (!scan_hex_byte(&text, &data[bytes->size++]))
            return "expected pairs of hexadecimal digits";
    return NULL;
}

static ParseProblem read_escaped(Arena *arena, Bytes text, Bytes *bytes)
{
    unsigned char *data = arena_alloc(arena, text.size + 1);

    *bytes = (Bytes){(char *)data, 0};
    if (text.size == 0)
        return NULL;
    for (Scanner scanner = {text.data, text.data + text.size}; !scan_done(&scanner); bytes->size++) {
        if (!scan_char(&scanner, '\\'))
            data[bytes->size] = (unsigned char)*scanner.at++;
        else if (!scan_char(&scanner, 'x') || !scan_hex_byte(&scanner, &data[bytes->size]))
            return "a backslash must be followed by x and two hexadecimal digits";
    }
    return NULL;
}

static bool is_binary(Type type)
{
    return type.id == TYPE_BLOB || type.id == TYPE_GEOMETRY || type.id == TYPE_VARIANT;
}

static ParseProblem read_bytes(Arena *arena, Type type, TextForm form, Bytes text, Bytes *bytes)
{
    if (form == TEXT_POSTGRES && type.id != TYPE_UNKNOWN) {
        Scanner scanner = scan_start(text);

        return scan_word(&scanner, "\\x") ? read_hex(arena, scanner, bytes) : "expected bytea in hexadecimal";
    }
    if (!is_binary(type)) {
        *bytes = (Bytes){arena_copy_bytes(arena, text), text.size};
        return form == TEXT_API && !text_is_utf8(text) ? "it is not UTF-8" : NULL;
    }
    if (form == TEXT_DUCKDB || (form == TEXT_API && text.size > 0 && memchr(text.data, '\\', text.size) != NULL))
        return read_escaped(arena, text, bytes);
    Scanner scanner = scan_start(text);

    if (form == TEXT_API)
        scan_word(&scanner, "0x");
    return read_hex(arena, scanner, bytes);
}

static ParseProblem read_variant(Arena *arena, TextForm form, Bytes text, Bytes *bytes)
{
    /* DuckDB casts a default from VARCHAR, which makes it a string. */
    if (form == TEXT_DUCKDB) {
        *bytes = variant_of_scalar(arena, (Type){.id = TYPE_VARCHAR}, &(Value){.bytes = text});
        return NULL;
    }
    ParseProblem problem = read_bytes(arena, (Type){.id = TYPE_VARIANT}, form, text, bytes);

    return problem != NULL || form != TEXT_API ? problem : variant_check(*bytes);
}

static ParseProblem read_uuid(Scanner text, UInt128 *uuid)
{
    static const char *const PROBLEM = "expected 32 hexadecimal digits";
    bool braced = scan_char(&text, '{');

    *uuid = 0;
    for (int i = 0; i < 16; i++) {
        unsigned char byte = 0;

        if (i > 0)
            scan_char(&text, '-');
        if (!scan_hex_byte(&text, &byte))
            return PROBLEM;
        *uuid = *uuid << 8 | byte;
    }
    return (!braced || scan_char(&text, '}')) && scan_done(&text) ? NULL : PROBLEM;
}

static ParseProblem read_boolean(Scanner text, Value *value)
{
    static const char *const WORDS[] = {"0", "1", "false", "true", "f", "t", "no", "yes", "n", "y"};

    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (bytes_are_word(scan_rest(&text), WORDS[i])) {
            value->integer = (Int128)(i % 2);
            return NULL;
        }
    }
    return "expected true or false";
}

ParseProblem scalar_read(Arena *arena, Type type, TextForm form, Bytes text, Value *value)
{
    Scanner scanner = scan_start(text);

    *value = (Value){.integer = 0};
    if (type_is_integer(type) || type.id == TYPE_DECIMAL)
        return number_read_exact(type, scanner, value);
    if (type_is_timestamp(type) || type.id == TYPE_DATE)
        return temporal_read_datetime(type, form, scanner, value);
    if (type.id == TYPE_VARIANT)
        return read_variant(arena, form, text, &value->bytes);
    if (type_holds_bytes(type))
        return read_bytes(arena, type, form, text, &value->bytes);
    switch (type.id) {
    case TYPE_BOOLEAN:
        return read_boolean(scanner, value);
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        return number_read_real(type, scanner, &value->real);
    case TYPE_TIME:
    case TYPE_TIME_NS:
    case TYPE_TIMETZ:
        return temporal_read_time(type, scanner, value);
    case TYPE_INTERVAL:
        return interval_read(scanner, &value->interval);
    case TYPE_UUID:
        return read_uuid(scanner, &value->natural);
    case TYPE_NULL:
        return "the type holds only NULL";
    default:
        return "a nested value cannot be given as text";
    }
}

bool scalar_refuse(Type type, Bytes text, ParseProblem problem, Error *error)
{
    size_t size = MIN_OF(text.size, QUOTED_TEXT_LIMIT);
    char digits[16] = "";

    while (size > 0 && size < text.size && (text.data[size] & 0xC0) == 0x80)
        size--;
    if (type.id == TYPE_DECIMAL)
        (void)snprintf(digits, sizeof digits, "(%d,%d)", type.precision, type.scale);
    return error_set(error, ERROR_SCHEMA_MISMATCH, "\"%.*s%s\" is not a valid %s%s: %s", (int)size,
                     size == 0 ? "" : text.data, size < text.size ? "..." : "", type_base_name(type.id), digits,
                     problem);
}

bool value_parse(Arena *arena, Type type, TextForm form, Bytes text, Value *value, Error *error)
{
    ParseProblem problem = scalar_read(arena, type, form, text, value);

    return problem == NULL || scalar_refuse(type, text, problem, error);
}

static void write_hex_byte(Buffer *out, unsigned char byte, const char *alphabet)
{
    char pair[] = {alphabet[byte >> 4], alphabet[byte & 0xF]};

    buffer_add(out, pair, sizeof pair);
}

static void write_hex(Buffer *out, Bytes bytes, const char *alphabet)
{
    for (size_t i = 0; i < bytes.size; i++)
        write_hex_byte(out, (unsigned char)bytes.data[i], alphabet);
}

static void write_escaped(Buffer *out, Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        char byte = bytes.data[i];

        if (byte >= ' ' && byte <= '~' && !char_is_one_of(byte, "\\'\"")) {
            buffer_add_char(out, byte);
        } else {
            buffer_add_text(out, "\\x");
            write_hex_byte(out, (unsigned char)byte, UPPER_HEX);
        }
    }
}

static void write_bytes(Buffer *out, Type type, TextForm form, Bytes bytes)
{
    if (form == TEXT_POSTGRES && type.id != TYPE_UNKNOWN) {
        buffer_add_text(out, "\\x");
        write_hex(out, bytes, LOWER_HEX);
    } else if (!is_binary(type) || (type.id == TYPE_VARIANT && form == TEXT_DUCKDB)) {
        /* Tarn cannot spell a variant as DuckDB does. Its bytes always hold a NUL, so no catalog text takes them. */
        buffer_add(out, bytes.data, bytes.size);
    } else if (form == TEXT_DUCKDB) {
        write_escaped(out, bytes);
    } else {
        write_hex(out, bytes, UPPER_HEX);
    }
}

static void write_uuid(Buffer *out, UInt128 uuid)
{
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            buffer_add_char(out, '-');
        write_hex_byte(out, (unsigned char)(uuid >> (120 - 8 * i)), LOWER_HEX);
    }
}

void value_format(Buffer *out, Type type, TextForm form, const Value *value)
{
    static const char *const BOOLEANS[2][2] = {{"false", "true"}, {"0", "1"}};

    if (type_is_integer(type) || type.id == TYPE_DECIMAL)
        number_write_exact(out, type, value);
    else if (type_holds_bytes(type))
        write_bytes(out, type, form, value->bytes);
    else if (type_is_float(type))
        number_write_real(out, value->real, type.id == TYPE_FLOAT32);
    else if (type.id >= TYPE_DATE && type.id <= TYPE_TIMESTAMPTZ)
        temporal_write(out, type, value);
    else if (type.id == TYPE_BOOLEAN)
        buffer_add_text(out, BOOLEANS[form == TEXT_STATS][value->integer != 0]);
    else if (type.id == TYPE_INTERVAL)
        interval_write(out, form, value->interval);
    else if (type.id == TYPE_UUID)
        write_uuid(out, value->natural);
}
