/* A JWT's payload as the names and values that grants match. */
#include "auth/claims.h"

#include "tarn/base/text.h"
#include "unit/unit.h"

/* The JSON is written with single quotes. */
static const char *claims_of(const char *payload)
{
    char *json_text = arena_copy_text(arena, payload);
    const char *text = "";
    json_t *json;

    for (char *at = json_text; *at != '\0'; at++)
        *at = (char)(*at == '\'' ? '"' : *at);
    ck_assert(json_parse(arena, bytes_of(json_text), SIZE_MAX, &json, &(Error){0}));
    const Claims *claims = claims_from_json(arena, json);

    VECTOR_EACH (claim, claims)
        text = arena_printf(arena, "%s%s=%s;", text, claim->name, claim->value);
    return text;
}

START_TEST(strings_integers_and_booleans_become_text_and_the_rest_nothing)
{
    ck_assert_str_eq(claims_of("{'c': 'x', 'b': -3, 'a': false, 'd': 1.5, 'e': null}"), "a=false;b=-3;c=x;");
}

START_TEST(a_list_gives_each_distinct_item_and_an_object_dotted_names)
{
    ck_assert_str_eq(claims_of("{'groups': ['b', 'a', 'b']}"), "groups=a;groups=b;");
    ck_assert_str_eq(claims_of("{'realm': {'access': {'roles': ['r']}}}"), "realm.access.roles=r;");
}

START_TEST(only_scopes_are_split_into_words)
{
    ck_assert_str_eq(claims_of("{'scope': 'read write'}"), "scope=read;scope=read write;scope=write;");
    ck_assert_str_eq(claims_of("{'name': 'Ada admin'}"), "name=Ada admin;");
}

START_TEST(a_claim_that_the_provider_has_not_verified_is_left_out)
{
    ck_assert_str_eq(claims_of("{'email': 'a', 'email_verified': false}"), "email_verified=false;");
    ck_assert_str_eq(claims_of("{'email': 'a', 'email_verified': 'false'}"), "email_verified=false;");
    ck_assert_str_eq(claims_of("{'email': 'a', 'xms_edov': false}"), "xms_edov=false;");
    ck_assert_str_eq(claims_of("{'email': 'a', 'email_verified': 'true'}"), "email=a;email_verified=true;");
    ck_assert_str_eq(claims_of("{'email': 'a'}"), "email=a;");
}

START_TEST(a_value_is_not_cut_short_at_a_nul)
{
    ck_assert_str_eq(claims_of("{'group': 'admin\\u0000s'}"), "");
}

UNIT_MAIN("claims", strings_integers_and_booleans_become_text_and_the_rest_nothing,
          a_list_gives_each_distinct_item_and_an_object_dotted_names, only_scopes_are_split_into_words,
          a_claim_that_the_provider_has_not_verified_is_left_out, a_value_is_not_cut_short_at_a_nul)
