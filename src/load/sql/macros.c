/*
 * The macros that read text. DuckDB's own casts round 1.5 to an integer, drop a timestamp's offset and take 01/02/03
 * for the year 1. So these let it cast only text of a known shape, and give NULL for any other.
 *
 * `s` is a text as it came, `t` one without blanks at its ends, `n` a number with a point and no other separator, `q`
 * what TRY_CAST made of it, and `j` JSON.
 */
#include <string.h>

#include "script.h"
#include "tarn/base/text.h"

#define SPELL(number) #number
#define OF(name) SPELL_VALUE(CLASS_##name)
#define SPELL_VALUE(macro) SPELL(macro)
#define MACRO(head, body) "CREATE MACRO tarn_" head " AS " body ";\n"

#define NUMBER "[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?"
#define NOT_FINITE "(?i)[-+]?(nan|inf|infinity)"
#define DAY "\\d{4}(-\\d\\d?-|/\\d\\d?/)\\d\\d?"
#define CLOCK(digits) "\\d\\d?:\\d\\d(:\\d\\d(\\.\\d{1," digits "}0*)?)?"
#define ZONE " ?(Z|UTC|[-+]\\d\\d(:?\\d\\d)?)"
#define GAP "[ \\xA0\\x{202F}]"
#define NANOS "(:\\d\\d\\.\\d{6})(\\d{1,3})"

// clang-format off
static const char NUMBERS[] =
    MACRO("trim(s)", "trim(s, ' ' || chr(9) || chr(160))")
    MACRO("is_blank(s)", "coalesce(tarn_trim(s) = '', true)")
    /* Rounding changes the significant digits, whichever way it goes. */
    MACRO("digits(n)", "trim(regexp_replace(n, '[-+.]|[eE].*', '', 'g'), '0')")
    MACRO("exact(n, q)", "CASE WHEN regexp_full_match(n, '" NUMBER "') AND tarn_digits(q::VARCHAR) = tarn_digits(n) THEN q END")
    /* Some programs print more digits than the shortest text has. */
    MACRO("prints_back(n, q)",
          "isfinite(q) AND (tarn_digits(q::VARCHAR) = tarn_digits(n) OR tarn_digits(n) ="
          " tarn_digits(printf('%.' || least(greatest(strlen(tarn_digits(n)) - 1, 0), 99) || 'e', q::DOUBLE)))")
    MACRO("float(n, q)",
          "CASE WHEN regexp_full_match(n, '" NOT_FINITE "') OR (regexp_full_match(n, '" NUMBER "') AND tarn_prints_back(n, q))"
          " THEN q END")
    MACRO("boolean(t)",
          "CASE WHEN lower(t) IN ('true', 't', 'yes', 'y', '1') THEN true WHEN lower(t) IN ('false', 'f', 'no', 'n', '0')"
          " THEN false END");

static const char TIMES[] =
    MACRO("iso(t)",
          "CASE WHEN regexp_full_match(t, '" DAY "([ T]" CLOCK("6") "(" ZONE ")?)?|-?infinity') THEN TRY_CAST(regexp_replace("
          "regexp_replace(replace(t, 'UTC', 'Z'), '([ T]\\d\\d?:\\d\\d)([^:\\d]|$)', '\\1:00\\2'), ' ([-+Z])', '\\1')"
          " AS TIMESTAMPTZ)::TIMESTAMP END")
    MACRO("by_month_name(t)",
          "CASE WHEN regexp_full_match(t, '(\\d\\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \\d\\d?,? )[12]\\d{3}') THEN try_strptime("
          "translate(t, '-,', ' '), ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']) END")
    MACRO("without_nanos(t)", "regexp_replace(t, '" NANOS "', '\\1')")
    MACRO("nanos(t)", "rpad(regexp_extract(t, '" NANOS "', 2), 3, '0')::BIGINT")
    MACRO("time(t)", "CASE WHEN regexp_full_match(t, '" CLOCK("6") "') THEN TRY_CAST(t AS TIME) END")
    MACRO("time_ns(t)", "CASE WHEN regexp_full_match(t, '" CLOCK("9") "') THEN TRY_CAST(t AS TIME_NS) END")
    MACRO("timetz(t)", "CASE WHEN regexp_full_match(t, '" CLOCK("6") "(" ZONE ")?') THEN TRY_CAST(t AS TIMETZ) END");

static const char JSON[] =
    MACRO("unmark(j)", "regexp_replace(j, '\"" NUMBER_MARK "([^\"]*)\"', '\\1', 'g')")
    /* For JSON in a field of another format. The last match is the end of the text. */
    MACRO("mark(s)",
          "CASE WHEN json_valid(s) THEN replace(regexp_replace(s,"
          " '((?:\"(?:[^\"\\\\]|\\\\.)*\"|[^\"])*?)(-?\\d[\\d.]*(?:[eE][-+]?\\d+)?|$)', '\\1\"" NUMBER_MARK "\\2\"', 'g'),"
          " '\"" NUMBER_MARK "\"', '') WHEN NOT tarn_is_blank(s) THEN '0' END")
    MACRO("is_null(j)", "coalesce(j = 'null', true)")
    MACRO("text(j)",
          "CASE WHEN prefix(j, '\"" NUMBER_MARK "') OR prefix(j, '{') OR prefix(j, '[') THEN tarn_unmark(j)"
          " WHEN prefix(j, '\"') THEN json_extract_string(j, '$') WHEN j <> 'null' THEN j END")
    MACRO("lower(s)", "translate(s, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')")
    MACRO("repeats_key(j)", "list_unique(list_transform(json_keys(j), lambda k: tarn_lower(k))) < len(json_keys(j))");

static const char CLASSES[] =
    MACRO("scale(n)", "(" OF(SCALE) "::BIGINT << least(strlen(split_part(n, '.', 2)), " SPELL_VALUE(SCALE_LIMIT) " + 1))")
    MACRO("number_classes(n)",
          "CASE WHEN regexp_full_match(n, '0|-?[1-9]\\d{0,14}') THEN " OF(INTEGER)
          " WHEN strlen(n) <= 15 AND regexp_full_match(n, '-?((0|[1-9]\\d*)\\.\\d*|\\.\\d+)|-0') THEN " OF(FLOAT) " | tarn_scale(n)"
          " WHEN regexp_full_match(n, '-?[1-9]\\d{15,37}') THEN CASE WHEN TRY_CAST(n AS BIGINT) IS NULL"
          "  THEN " OF(LONG) " | if(strlen(ltrim(n, '-')) > 19, " OF(WIDE) ", 0)"
          "  WHEN tarn_prints_back(n, TRY_CAST(n AS DOUBLE)) THEN " OF(INTEGER) " ELSE " OF(BIG) " END"
          " WHEN regexp_full_match(n, '-?(0|[1-9]\\d{0,37})\\.\\d+') THEN tarn_scale(n)"
          "  | if(tarn_prints_back(n, TRY_CAST(n AS DOUBLE)), " OF(FLOAT) ", " OF(LONG) ")"
          "  | if(strlen(split_part(ltrim(n, '-'), '.', 1)) > 19, " OF(WIDE) ", 0)"
          " WHEN regexp_full_match(n, '-?(0|[1-9]\\d*)(\\.\\d+[eE][-+]?|[eE][-+])\\d{1,3}')"
          "  THEN if(tarn_prints_back(n, TRY_CAST(n AS DOUBLE)), " OF(EXPONENT) ", " OF(TEXT) ")"
          " WHEN regexp_full_match(n, '" NOT_FINITE "') THEN " OF(NAN) " END")
    MACRO("time_classes(t)",
          "CASE WHEN tarn_by_date_format(t) IS NOT NULL THEN tarn_class_of_date_format()"
          " WHEN tarn_by_timestamp_format(t) IS NOT NULL THEN tarn_class_of_timestamp_format()"
          " WHEN regexp_full_match(t, '" DAY "') THEN if(TRY_CAST(t AS DATE) IS NULL, NULL, " OF(DATE) ")"
          " WHEN regexp_full_match(t, '" DAY "[ T]" CLOCK("6") "')"
          "  THEN if(TRY_CAST(t AS TIMESTAMP) IS NULL, NULL, " OF(TIMESTAMP) ")"
          " WHEN regexp_full_match(t, '" DAY "[ T]" CLOCK("6") ZONE "') THEN if(tarn_iso(t) IS NULL, NULL, " OF(ZONED) ")"
          " WHEN regexp_full_match(t, '" DAY "[ T]" CLOCK("9") "')"
          "  THEN if(year(tarn_iso(tarn_without_nanos(t))) BETWEEN 1678 AND 2261, " OF(NANOS) ", NULL)"
          " WHEN tarn_by_month_name(t) IS NOT NULL THEN " OF(DATE)
          " WHEN regexp_full_match(t, '([0-3]?\\d/[0-3]?\\d/\\d\\d|[0-3]?\\d[-./][0-3]?\\d[-./][12]\\d{3})(,? \\d\\d?:\\d\\d.*)?')"
          "  THEN " OF(LOCAL_DATE) " END")
    MACRO("classes(t, n)",
          "CASE WHEN coalesce(t = '', true) THEN 0 ELSE coalesce(tarn_number_classes(n), tarn_time_classes(t),"
          " CASE WHEN lower(t) IN ('true', 'false') THEN " OF(BOOLEAN) " WHEN tarn_may_have_comma() AND regexp_full_match(t,"
          " '-?((0|[1-9]\\d*|[1-9]\\d{0,2}((\\.|" GAP ")\\d{3})+),\\d+|[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?)') THEN " OF(COMMA)
          " ELSE " OF(TEXT) " END) END")
    /* A JSON string is a date or a text, but never a number. */
    MACRO("json_classes(j)",
          "CASE WHEN tarn_is_null(j) THEN 0 WHEN j IN ('true', 'false') THEN " OF(BOOLEAN)
          " WHEN prefix(j, '\"') AND NOT prefix(j, '\"" NUMBER_MARK "') THEN coalesce(tarn_time_classes(trim(j, '\"')), " OF(TEXT) ")"
          " ELSE coalesce(list_transform([regexp_replace(trim(j, '\"" NUMBER_MARK "'), '[eE](\\d)', 'e+\\1')],"
          " lambda n: tarn_number_classes(n))[1], " OF(TEXT) ") END");
// clang-format on

/* The other separator, or a space, may then group thousands. */
static void add_number_macro(Buffer *sql, const char *separator)
{
    char other = text_equal(separator, ",") ? '.' : ',';

    if (separator == NULL)
        buffer_add_text(sql, MACRO("number(t)", "t"));
    else
        buffer_printf(sql,
                      MACRO("number(t)",
                            "CASE WHEN regexp_full_match(t, '[-+]?[1-9]\\d{0,2}(" GAP "\\d{3})+([%c]\\d*)?')"
                            " THEN replace(regexp_replace(t, '" GAP "', '', 'g'), ',', '.')"
                            " WHEN NOT contains(t, '%c') OR regexp_full_match(t,"
                            " '[-+]?[1-9]\\d{0,2}([%c]\\d{3})+([%c]\\d*)?')"
                            " THEN replace(replace(t, '%c', ''), ',', '.') ELSE '?' END"),
                      separator[0], other, other, separator[0], other);
    buffer_printf(sql, MACRO("may_have_comma()", "%s"), separator == NULL ? "true" : "false");
}

/* %Y would take 24 for the year 24, and any format would take the words epoch and infinity for 1900. */
static void add_format_macros(Buffer *sql, Arena *arena, const char *option, const char *format)
{
    if (format == NULL)
        buffer_printf(sql, MACRO("by_%s(t)", "NULL::TIMESTAMP"), option);
    else
        buffer_printf(sql,
                      MACRO("by_%s(t)",
                            "CASE WHEN regexp_matches(t, '\\d') THEN"
                            " list_filter([try_strptime(t, %s)::TIMESTAMP], lambda v: year(v) > 999)[1] END"),
                      option, script_text(arena, format));
    buffer_printf(sql, MACRO("class_of_%s()", "%d"), option,
                  format == NULL || (strstr(format, "%M") == NULL && strstr(format, "H") == NULL) ? CLASS_DATE
                  : strstr(format, "%z") == NULL                                                  ? CLASS_TIMESTAMP
                                                                                                  : CLASS_ZONED);
}

static bool puts_day_second(const char *format)
{
    return format != NULL && (text_starts_with(format, "%Y-%d") || text_starts_with(format, "%Y/%d"));
}

void script_add_macros(Buffer *sql, const LoadRun *run)
{
    const LoadOptions *options = run->options;

    buffer_add_text(sql, NUMBERS);
    add_number_macro(sql, options->decimal_separator);
    buffer_add_text(sql, TIMES);
    add_format_macros(sql, run->arena, "date_format", options->date_format);
    add_format_macros(sql, run->arena, "timestamp_format", options->timestamp_format);
    buffer_printf(
        sql,
        MACRO("instant(t)", "coalesce(tarn_by_timestamp_format(t), tarn_by_date_format(t)%s, tarn_by_month_name(t))"),
        puts_day_second(options->date_format) || puts_day_second(options->timestamp_format) ? "" : ", tarn_iso(t)");
    buffer_add_text(sql, JSON);
    buffer_add_text(sql, CLASSES);
}
