/* The registry of lakes: finding by name, counting references, and closing. */
#include "unit/unit.h"

#include <pthread.h>
#include <semaphore.h>

#include "catalog/registry.h"

typedef struct {
    RegistryEntry entry;
    atomic_int times_closed;
    pthread_t closed_on;
} FakeLake;

static sem_t closed;

static void close_fake(RegistryEntry *entry)
{
    FakeLake *lake = CONTAINER_OF(entry, FakeLake, entry);

    lake->closed_on = pthread_self();
    lake->times_closed++;
    sem_post(&closed);
}

static LakeRegistry *new_registry(void)
{
    sem_init(&closed, 0, 0);
    return registry_new(close_fake);
}

/* Entries close in order on one thread, so once a later one has closed, any closing that was due has happened. */
static void await_due_closings(LakeRegistry *registry)
{
    FakeLake last = {0};

    registry_add(registry, &last.entry, "last");
    ck_assert(registry_remove(registry, "last"));
    while (last.times_closed == 0)
        sem_wait(&closed);
}

START_TEST(a_lake_is_found_by_its_name_in_any_case)
{
    LakeRegistry *registry = new_registry();
    FakeLake sales = {0};
    FakeLake logs = {0};

    registry_add(registry, &sales.entry, "sales");
    registry_add(registry, &logs.entry, "logs");
    ck_assert_ptr_eq(registry_acquire(registry, "LOGS"), &logs.entry);
    ck_assert_ptr_null(registry_acquire(registry, "log"));
    ck_assert(!registry_remove(registry, "log"));
    registry_release(&logs.entry);
    registry_free(registry);
}

START_TEST(a_listed_lake_stays_open_without_handles)
{
    LakeRegistry *registry = new_registry();
    FakeLake lake = {0};

    registry_add(registry, &lake.entry, "sales");
    registry_release(registry_acquire(registry, "sales"));
    await_due_closings(registry);
    ck_assert_int_eq(lake.times_closed, 0);
    registry_free(registry);
    ck_assert_int_eq(lake.times_closed, 1);
}

START_TEST(a_removed_lake_closes_with_its_last_handle_on_another_thread)
{
    LakeRegistry *registry = new_registry();
    FakeLake lake = {0};

    registry_add(registry, &lake.entry, "sales");
    RegistryEntry *handle = registry_acquire(registry, "sales");

    registry_hold(handle);
    ck_assert(registry_remove(registry, "sales"));
    ck_assert_ptr_null(registry_acquire(registry, "sales"));
    registry_release(handle);
    await_due_closings(registry);
    ck_assert_int_eq(lake.times_closed, 0);
    registry_release(handle);
    await_due_closings(registry);
    ck_assert_int_eq(lake.times_closed, 1);
    ck_assert(!pthread_equal(lake.closed_on, pthread_self()));
    registry_free(registry);
}

START_TEST(a_name_can_be_used_again_while_the_old_lake_is_held)
{
    LakeRegistry *registry = new_registry();
    FakeLake old = {0};
    FakeLake other = {0};
    FakeLake new = {0};

    registry_add(registry, &old.entry, "sales");
    registry_add(registry, &other.entry, "logs");
    RegistryEntry *handle = registry_acquire(registry, "sales");

    ck_assert(registry_remove(registry, "sales"));
    registry_add(registry, &new.entry, "sales");
    RegistryEntries all = registry_acquire_all(registry, arena);

    ck_assert_uint_eq(all.count, 2);
    ck_assert_ptr_eq(all.items[0], &other.entry);
    ck_assert_ptr_eq(all.items[1], &new.entry);
    VECTOR_EACH (entry, &all)
        registry_release(*entry);
    registry_release(handle);
    await_due_closings(registry);
    ck_assert_int_eq(old.times_closed, 1);
    ck_assert_int_eq(new.times_closed, 0);
    registry_free(registry);
}

/* Uses its handle until the lake has left the registry, as a slow request does during shutdown. */
static void *use_until_removed(void *argument)
{
    FakeLake *lake = argument;

    for (RegistryEntry *again; (again = registry_acquire(lake->entry.registry, "sales")) != NULL;)
        registry_release(again);
    bool was_open = lake->times_closed == 0;

    registry_release(&lake->entry);
    return was_open ? lake : NULL;
}

START_TEST(shutdown_waits_for_the_handles_that_other_threads_hold)
{
    LakeRegistry *registry = new_registry();
    FakeLake lake = {0};
    pthread_t threads[4];

    registry_add(registry, &lake.entry, "sales");
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert_ptr_nonnull(registry_acquire(registry, "sales"));
        pthread_create(&threads[i], NULL, use_until_removed, &lake);
    }
    registry_free(registry);
    ck_assert_int_eq(lake.times_closed, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *was_open;

        pthread_join(threads[i], &was_open);
        ck_assert_ptr_nonnull(was_open);
    }
}

UNIT_MAIN("lake registry", a_lake_is_found_by_its_name_in_any_case, a_listed_lake_stays_open_without_handles,
          a_removed_lake_closes_with_its_last_handle_on_another_thread,
          a_name_can_be_used_again_while_the_old_lake_is_held, shutdown_waits_for_the_handles_that_other_threads_hold)
