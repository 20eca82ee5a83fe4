/* From grants to a caller's rights, against a model that goes through every grant. */
#include "auth/grant_index.h"

#include "tarn/base/text.h"
#include "unit/unit.h"

/* Schemas have the ids below SCHEMAS. Each table lies in the schema `id % SCHEMAS`. */
#define SCHEMAS 3
#define OBJECTS 12
#define TOKENS 4

static const char *const WORDS[] = {"a", "ab", "b"};

static Grant random_grant(unsigned *seed)
{
    int64_t object = rand_r(seed) % (OBJECTS + 1) - 1;
    Grant grant = {.level = (Level)(LEVEL_READ + rand_r(seed) % 3),
                   .token_id = NONE,
                   .schema_id = object < SCHEMAS ? object : NONE,
                   .table_id = object < SCHEMAS ? NONE : object};

    if (rand_r(seed) % 2 == 0) {
        grant.token_id = rand_r(seed) % TOKENS;
    } else {
        grant.claim = WORDS[rand_r(seed) % 3];
        grant.claim_value = WORDS[rand_r(seed) % 3];
    }
    return grant;
}

static GrantIndex random_index(unsigned *seed)
{
    GrantIndex index = {0};

    for (int count = rand_r(seed) % 30; count > 0; count--)
        *VECTOR_ADD(arena, &index.grants) = random_grant(seed);
    grant_index_sort(&index);
    return index;
}

static void check_rights(const Rights *rights, const Grants *held)
{
    for (int64_t table = SCHEMAS; table < OBJECTS; table++) {
        int64_t schema = table % SCHEMAS;
        Level expected = LEVEL_NONE;

        VECTOR_EACH (grant, held) {
            if (grant->table_id == table || grant->schema_id == schema ||
                (grant->table_id == NONE && grant->schema_id == NONE))
                expected = MAX_OF(expected, grant->level);
        }
        ck_assert_int_eq(rights_level(rights, &(IdList){.items = &schema, .count = 1}, table), expected);
    }
}

START_TEST(a_token_has_the_highest_of_its_own_grants_on_a_table_its_schema_and_the_lake)
{
    unsigned seed = 1;

    for (int round = 0; round < 200; round++) {
        GrantIndex index = random_index(&seed);
        Rights rights = {0};
        Grants held = {0};

        VECTOR_EACH (grant, &index.grants) {
            if (grant->token_id == round % TOKENS)
                *VECTOR_ADD(arena, &held) = *grant;
        }
        grant_index_add_token_rights(&index, arena, round % TOKENS, &rights);
        check_rights(&rights, &held);
    }
}

START_TEST(claims_get_the_grants_that_match_both_name_and_value_from_every_index)
{
    Claim items[] = {{"a", "ab"}, {"a", "b"}, {"b", "a"}};
    Claims claims = {.items = items, .count = COUNT_OF(items)};
    unsigned seed = 2;

    for (int round = 0; round < 200; round++) {
        Rights rights = {0};
        Grants held = {0};

        for (int source = 0; source < 2; source++) {
            GrantIndex index = random_index(&seed);

            VECTOR_EACH (grant, &index.grants) {
                VECTOR_EACH (claim, &claims) {
                    if (text_equal(grant->claim, claim->name) && text_equal(grant->claim_value, claim->value))
                        *VECTOR_ADD(arena, &held) = *grant;
                }
            }
            grant_index_add_claim_rights(&index, arena, &claims, &rights);
        }
        check_rights(&rights, &held);
    }
}

START_TEST(a_token_is_found_by_its_whole_hash)
{
    AccessToken tokens[] = {
        {.id = 1, .secret_hash = "cc"}, {.id = 2, .secret_hash = "aa"}, {.id = 3, .secret_hash = "bb"}};
    GrantIndex index = {.tokens = {.items = tokens, .count = COUNT_OF(tokens)}};

    grant_index_sort(&index);
    ck_assert_int_eq(grant_index_find_token(&index, "cc")->id, 1);
    ck_assert_int_eq(grant_index_find_token(&index, "aa")->id, 2);
    ck_assert_ptr_null(grant_index_find_token(&index, "a"));
    ck_assert_ptr_null(grant_index_find_token(&(GrantIndex){0}, "aa"));
}

UNIT_MAIN("grant index", a_token_has_the_highest_of_its_own_grants_on_a_table_its_schema_and_the_lake,
          claims_get_the_grants_that_match_both_name_and_value_from_every_index, a_token_is_found_by_its_whole_hash)
