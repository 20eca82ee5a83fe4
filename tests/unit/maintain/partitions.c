/* How files are grouped by partition, and when a task's outputs go into a partition's folder. */
#include "maintain/rewrite/partitions.h"

#include "unit/unit.h"

#define VALUES(...)                                                                                                    \
    ((TextList){.items = (const char *[]){__VA_ARGS__}, .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

START_TEST(partitions_have_the_same_key_only_if_they_are_the_same)
{
    const TextList lists[] = {{0},
                              VALUES(NULL),
                              VALUES(""),
                              VALUES("NULL"),
                              VALUES(NULL, NULL),
                              VALUES(","),
                              VALUES("a", "b"),
                              VALUES("a,b"),
                              VALUES("a\",\"b"),
                              VALUES("a", NULL),
                              VALUES(NULL, "a")};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *key = partition_key_text(arena, 1, &lists[i]);

        ck_assert_str_eq(key, partition_key_text(arena, 1, &lists[i]));
        ck_assert_str_ne(key, partition_key_text(arena, 2, &lists[i]));
        for (size_t j = 0; j < i; j++)
            ck_assert_str_ne(key, partition_key_text(arena, 1, &lists[j]));
    }
}

/* Partitioning 5 is by the column `zone`, and 6 by the year of `at`. */
static Task partitioned_task(void)
{
    static const Column COLUMNS[] = {{.id = 1, .name = "zone"}, {.id = 2, .name = "at"}};
    static const PartitionKey KEYS[] = {{1, {.kind = TRANSFORM_IDENTITY}}, {2, {.kind = TRANSFORM_YEAR}}};
    TableHistory *history = ARENA_NEW(arena, TableHistory);

    for (int64_t i = 0; i < 2; i++) {
        PartitionSpec *spec = VECTOR_ADD(arena, &history->partitionings);

        spec->id = 5 + i;
        *VECTOR_ADD(arena, &spec->keys) = KEYS[i];
    }
    return (Task){.arena = arena, .table.history = history, .columns = COLUMNS, .column_count = COUNT_OF(COLUMNS)};
}

START_TEST(the_folder_is_that_of_the_file_s_own_partitioning)
{
    Task task = partitioned_task();

    ck_assert_str_eq(partition_folder(&task, 5, &VALUES("../x")), "zone=..%2Fx/");
    ck_assert_str_eq(partition_folder(&task, 6, &VALUES("2024")), "year=2024/");
}

START_TEST(a_file_whose_partition_is_not_fully_known_goes_into_the_table_s_folder)
{
    Task task = partitioned_task();

    ck_assert_str_eq(partition_folder(&task, NONE, &(TextList){0}), "");
    ck_assert_str_eq(partition_folder(&task, 7, &VALUES("x")), "");
    ck_assert_str_eq(partition_folder(&task, 5, &(TextList){0}), "");
}

START_TEST(the_option_hive_file_pattern_turns_folders_off)
{
    Task task = partitioned_task();

    *VECTOR_ADD(arena, &task.options) = (ListedOption){"hive_file_pattern", "false"};
    ck_assert_str_eq(partition_folder(&task, 5, &VALUES("x")), "");
}

UNIT_MAIN("partitions", partitions_have_the_same_key_only_if_they_are_the_same,
          the_folder_is_that_of_the_file_s_own_partitioning,
          a_file_whose_partition_is_not_fully_known_goes_into_the_table_s_folder,
          the_option_hive_file_pattern_turns_folders_off)
