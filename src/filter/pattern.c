/* LIKE patterns and prefixes, as ranges of strings. */
#include "bind.h"

Pattern pattern_of_like(Arena *arena, Bytes like, Bytes escape)
{
    char *prefix = arena_alloc(arena, like.size + 1);
    Pattern pattern = {{prefix, 0}, PATTERN_OTHER};
    size_t at = 0;

    /* DuckDB refuses a longer escape, and reads a wildcard that is also the escape in more than one way. */
    if (escape.size > 1 || (escape.size == 1 && (escape.data[0] == '%' || escape.data[0] == '_')))
        return pattern;
    for (; at < like.size && like.data[at] != '%' && like.data[at] != '_'; at++) {
        if (escape.size == 1 && like.data[at] == escape.data[0] && ++at == like.size)
            return pattern;
        /* Without an escape, DuckDB may take NUL for one. */
        if (like.data[at] == '\0')
            return pattern;
        prefix[pattern.prefix.size++] = like.data[at];
    }
    pattern.kind = at == like.size ? PATTERN_WHOLE : PATTERN_PREFIX;
    for (; at < like.size; at++) {
        if (like.data[at] != '%')
            pattern.kind = PATTERN_OTHER;
    }
    return pattern;
}

FilterNode pattern_prefix_node(const TestedColumn *subject, Bytes prefix, bool truth)
{
    if (prefix.size == 0)
        return truth ? node_range(subject, NULL, NULL) : node_constant(false);
    /* UTF-8 has no byte 0xFF, so the last byte can always be raised. */
    char *raised = arena_copy_bytes(subject->arena, prefix);

    raised[prefix.size - 1] = (char)((unsigned char)raised[prefix.size - 1] + 1);
    Cut start = {{.bytes = prefix}, -1};
    Cut end = {{.bytes = {raised, prefix.size}}, -1};

    if (truth)
        return node_range(subject, &start, &end);
    FilterNode outside[] = {node_range(subject, NULL, &start), node_range(subject, &end, NULL)};

    return (FilterNode){.kind = FILTER_OR,
                        .children = arena_copy(subject->arena, outside, sizeof outside),
                        .child_count = COUNT_OF(outside)};
}
