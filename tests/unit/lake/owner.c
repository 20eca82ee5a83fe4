/* The format of the owner file, and telling a copied folder from the original. */
#include "tarn/lake/owner.h"
#include "tarn/base/text.h"
#include "unit/unit.h"

START_TEST(a_stored_file_keeps_every_member)
{
    const char *text = "{\"cluster\":\"71\",\"database\":\"d\",\"database_oid\":1,\"schema\":\"s\",\"schema_oid\":2,"
                       "\"server_start\":3,\"data_dir\":\"/d\",\"path\":\"/d/data/\",\"inode\":4,\"birth\":5,"
                       "\"server_since\":6,\"other_server\":7,\"displaced_server\":8}\n";
    OwnerFile file = owner_file_parse(arena, bytes_of(text));

    ck_assert_int_eq(file.catalog.schema_oid, 2);
    ck_assert_int_eq(file.other_server, 7);
    ck_assert_str_eq(owner_file_format(arena, &file).data, text);
}

START_TEST(a_damaged_file_exists_but_names_no_catalog)
{
    OwnerFile file = owner_file_parse(arena, bytes_of("{\"cluster\":"));

    ck_assert_ptr_nonnull(file.text);
    ck_assert_ptr_null(file.catalog.cluster);
}

START_TEST(the_same_folder_under_another_path_is_no_copy)
{
    OwnerFile file = {.folder = {"/a/", 10, 500}};

    ck_assert(!owner_file_was_copied(&file, &(FolderIdentity){"/a/", 11, 600}));
    ck_assert(!owner_file_was_copied(&file, &(FolderIdentity){"/b/", 10, 500}));
    ck_assert(owner_file_was_copied(&file, &(FolderIdentity){"/b/", 11, 500}));
    ck_assert(owner_file_was_copied(&file, &(FolderIdentity){"/b/", 10, 600}));
    file.folder = (FolderIdentity){.path = "//bucket/a/"};
    ck_assert(owner_file_was_copied(&file, &(FolderIdentity){.path = "//bucket/b/"}));
}

UNIT_MAIN("lake_owner", a_stored_file_keeps_every_member, a_damaged_file_exists_but_names_no_catalog,
          the_same_folder_under_another_path_is_no_copy)
