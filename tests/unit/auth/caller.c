/* Reading the Authorization header on a server that takes API tokens only. */
#include <string.h>

#include "tarn/auth.h"
#include "unit/unit.h"

#define ZEROS "0000000000000000"
#define SECRET "tarn_" ZEROS ZEROS ZEROS ZEROS
/* Its SHA-256, in the upper case in which tarn_token has it. */
#define SECRET_HASH "2FC24ED3A8E9335F2D1BC4C796C469F2EFCD205DB4DA7F0005785628879DD650"

START_TEST(a_token_is_known_by_its_hash_whatever_the_case_of_the_scheme_and_the_blanks)
{
    static const char *const HEADERS[] = {"Bearer " SECRET, "bearer " SECRET, "BEARER \t " SECRET " \r"};

    for (size_t i = 0; i < COUNT_OF(HEADERS); i++) {
        Caller caller;

        ck_assert_int_eq(caller_identify(NULL, arena, HEADERS[i], (AuthWait){0}, &caller, &(Error){0}), AUTH_PASSED);
        ck_assert_str_eq(caller.secret_hash, SECRET_HASH);
        ck_assert_ptr_null(caller.claims);
    }
}

START_TEST(anything_else_is_unauthenticated_and_never_quoted)
{
    static const char *const HEADERS[] = {NULL,
                                          "",
                                          "Bearer ",
                                          SECRET,
                                          "Basic " SECRET,
                                          "Bearer " SECRET " x",
                                          "Bearer " SECRET "0",
                                          "Bearer tarn_" ZEROS,
                                          "Bearer a." ZEROS ".c"};

    for (size_t i = 0; i < COUNT_OF(HEADERS); i++) {
        Caller caller;
        Error error;

        ck_assert_int_eq(caller_identify(NULL, arena, HEADERS[i], (AuthWait){0}, &caller, &error), AUTH_FAILED);
        ck_assert_int_eq(error.code, ERROR_UNAUTHENTICATED);
        ck_assert_ptr_null(strstr(error.message, ZEROS));
    }
}

UNIT_MAIN("caller", a_token_is_known_by_its_hash_whatever_the_case_of_the_scheme_and_the_blanks,
          anything_else_is_unauthenticated_and_never_quoted)
