/* Arenas, vectors, buffers, budgets, id lists and the thread pool. */
#include "unit/unit.h"

#include <stdio.h>
#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/base/clock.h"
#include "tarn/base/memory.h"
#include "tarn/base/pool.h"
#include "tarn/base/vector.h"

START_TEST(arena_allocations_are_zeroed_aligned_and_apart)
{
    enum {
        COUNT = 300
    };
    unsigned char *blocks[COUNT];

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            size_t size = i * i;

            blocks[i] = arena_alloc(arena, size);
            ck_assert_uint_eq((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
            ck_assert(size == 0 || (blocks[i][0] == 0 && blocks[i][size - 1] == 0));
            memset(blocks[i], (int)i, size);
        }
        for (size_t i = 1; i < COUNT; i++)
            ck_assert(blocks[i][0] == (unsigned char)i && blocks[i][i * i - 1] == (unsigned char)i);
        arena_reset(arena);
        ck_assert_uint_le(arena_size(arena), 65536);
    }
}

START_TEST(an_arena_stays_within_its_limit)
{
    size_t granted = 0;

    ck_assert_ptr_null(arena_try_alloc(arena, SIZE_MAX, SIZE_MAX));
    ck_assert_ptr_null(arena_try_alloc(arena, MEBIBYTE + 1, MEBIBYTE));
    while (arena_try_alloc(arena, 1000, MEBIBYTE) != NULL)
        granted += 1000;
    ck_assert_uint_le(arena_size(arena), MEBIBYTE);
    ck_assert_uint_gt(granted, MEBIBYTE / 2);
}

START_TEST(ids_are_sorted_without_repeats_and_found)
{
    IdList ids = {0};
    int64_t expected = 0;

    ck_assert(!ids_contain(&ids, 0));
    for (int64_t i = 0; i < 1000; i++)
        *VECTOR_ADD(arena, &ids) = i * 37 % 101 * 2;
    ids_sort(&ids);
    ck_assert_uint_eq(ids.count, 101);
    VECTOR_EACH (id, &ids) {
        ck_assert_int_eq(*id, expected);
        expected += 2;
    }
    for (int64_t id = 0; id <= 201; id++) {
        ck_assert(ids_contain(&ids, id) == (id % 2 == 0));
        ck_assert_uint_eq(ids_lower_bound(ids.items, ids.count, id), (id + 1) / 2);
    }
}

START_TEST(a_buffer_formats_numbers_quotes_and_long_text)
{
    Buffer buffer = {0};

    for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10) {
        const int64_t numbers[] = {power - 1, power, power * 10, -power, 1 - power};

        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            char expected[24];

            (void)snprintf(expected, sizeof expected, "%" PRId64, numbers[i]);
            buffer_add_int(&buffer, numbers[i]);
            ck_assert_str_eq(buffer_text(&buffer), expected);
            buffer.size = 0;
        }
    }
    buffer_add_int(&buffer, INT64_MIN);
    buffer_add_quoted(&buffer, "it's \"x\"", '\'');
    buffer_add_int(&buffer, 0);
    ck_assert_str_eq(buffer_finish(&buffer, arena), "-9223372036854775808'it''s \"x\"'0");
    for (int width = 1; width < 600; width++) {
        buffer_printf(&buffer, "%*d", width, 7);
        const char *text = buffer_finish(&buffer, arena);

        ck_assert(strlen(text) == (size_t)width && text[width - 1] == '7');
    }
}

START_TEST(a_budget_refuses_what_does_not_fit)
{
    SharedBudget budget = {.limit = 10};

    ck_assert(budget_take(&budget, 6));
    ck_assert(!budget_take(&budget, 5));
    ck_assert(!budget_take(&budget, SIZE_MAX));
    budget_return(&budget, 6);
    ck_assert(budget_take(&budget, 10));
}

typedef struct {
    size_t turn;
    WorkItem item;
} Ticket;

static atomic_size_t turns;

static void take_turn(WorkItem *item)
{
    CONTAINER_OF(item, Ticket, item)->turn = ++turns;
}

START_TEST(a_pool_runs_every_job_before_it_stops_and_one_thread_keeps_their_order)
{
    enum {
        COUNT = 2000
    };

    for (size_t threads = 1; threads <= 4; threads += 3) {
        Ticket *tickets = ARENA_ARRAY(arena, Ticket, COUNT);
        Pool *pool = pool_start(threads);

        turns = 0;
        for (size_t i = 0; i < COUNT; i++) {
            tickets[i].item.run = take_turn;
            pool_submit(pool, &tickets[i].item);
        }
        pool_stop(pool);
        ck_assert_uint_eq(turns, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            ck_assert(threads == 1 ? tickets[i].turn == i + 1 : tickets[i].turn > 0);
    }
}

static atomic_size_t holders;
static atomic_bool is_released;

static void hold_thread(WorkItem *item)
{
    (void)item;
    holders++;
    while (!is_released)
        clock_sleep_micros(1000);
}

static void release_threads(WorkItem *item)
{
    CONTAINER_OF(item, Ticket, item)->turn = holders;
    is_released = true;
}

START_TEST(one_owner_leaves_a_thread_of_a_pool_to_the_others)
{
    WorkItem held[20];
    Ticket other = {.item = {.run = release_threads, .owner = "other"}};
    Pool *pool = pool_start(4);

    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = (WorkItem){.run = hold_thread, .owner = "greedy"};
        pool_submit(pool, &held[i]);
    }
    while (holders < 3)
        clock_sleep_micros(1000);
    pool_submit(pool, &other.item);
    pool_stop(pool);
    ck_assert_uint_eq(other.turn, 3);
    ck_assert_uint_eq(holders, COUNT_OF(held));
}

static void count_release(void *count)
{
    ++*(int *)count;
}

START_TEST(an_arena_releases_what_it_owns_once_when_reset_or_freed)
{
    Arena *owner = arena_new();
    int first = 0;
    int second = 0;

    arena_on_free(owner, count_release, &first);
    ck_assert_int_eq(first, 0);
    arena_reset(owner);
    ck_assert_int_eq(first, 1);
    arena_on_free(owner, count_release, &second);
    arena_free(owner);
    ck_assert_int_eq(first, 1);
    ck_assert_int_eq(second, 1);
}

UNIT_MAIN("base_memory", an_arena_releases_what_it_owns_once_when_reset_or_freed,
          arena_allocations_are_zeroed_aligned_and_apart, an_arena_stays_within_its_limit,
          ids_are_sorted_without_repeats_and_found, a_buffer_formats_numbers_quotes_and_long_text,
          a_budget_refuses_what_does_not_fit, one_owner_leaves_a_thread_of_a_pool_to_the_others,
          a_pool_runs_every_job_before_it_stops_and_one_thread_keeps_their_order)
