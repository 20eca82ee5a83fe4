/* The defaults of the options for writing, and the stored values that may replace them. */
#include "tarn/lake/option_defaults.h"

#include "tarn/base/text.h"

typedef struct {
    const char *name;
    const char *default_value; /* NULL if it has none */
    int64_t least, most;       /* of a number; both zero for any other kind of value */
} WriteOption;

static const WriteOption WRITE_OPTIONS[] = {
    {.name = "data_inlining_row_limit", .default_value = "10", .most = INT64_MAX},
    {.name = "hive_file_pattern", .default_value = "true"},
    {.name = "parquet_compression", .default_value = "snappy"},
    {.name = "parquet_row_group_size", .default_value = "122880", .least = 1, .most = INT32_MAX},
    {.name = "parquet_row_group_size_bytes", .least = 1, .most = INT64_MAX},
    {.name = "sort_on_insert", .default_value = "true"},
    {.name = "target_file_size", .default_value = "536870912", .least = 1, .most = INT64_MAX},
};

static const WriteOption *find_write_option(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(WRITE_OPTIONS); i++) {
        if (text_same_name(name, WRITE_OPTIONS[i].name))
            return &WRITE_OPTIONS[i];
    }
    return NULL;
}

static const char *effective_value(const WriteOption *option, const ListedOptions *stored)
{
    const char *value = options_find(stored, option->name);
    int64_t number;

    if (value == NULL)
        return option->default_value;
    bool is_usable =
        option->most == 0 || (text_to_count(value, &number) && number >= option->least && number <= option->most);

    return is_usable ? value : option->default_value;
}

ListedOptions options_with_defaults(Arena *arena, const ListedOptions *stored)
{
    ListedOptions effective = {0};

    for (size_t i = 0; i < COUNT_OF(WRITE_OPTIONS); i++) {
        const char *value = effective_value(&WRITE_OPTIONS[i], stored);

        /* Clients compare a switch or a codec's name as it is, and other writers may store any case. */
        if (value != NULL)
            *VECTOR_ADD(arena, &effective) = (ListedOption){WRITE_OPTIONS[i].name, text_lower(arena, value)};
    }
    VECTOR_EACH (option, stored) {
        if (find_write_option(option->key) == NULL)
            *VECTOR_ADD(arena, &effective) = *option;
    }
    return effective;
}

int64_t options_target_file_size(const ListedOptions *stored)
{
    int64_t size = 0;

    (void)text_to_count(effective_value(find_write_option("target_file_size"), stored), &size);
    return size;
}
