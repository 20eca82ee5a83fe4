"""POST urls: what a signed URL allows at the store, and for which files a caller gets one."""

import uuid

import pytest

from tests.blackbox.support import create, import_files
from tests.cloud.support import content, exists, fetch, folder_of, only_file
from tests.harness.store import BUCKET


def fill(lake, *tables):
    for table in tables:
        lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(100)")
    return [only_file(lake, table) for table in tables]


def sign(caller, table, **members):
    return caller.post("urls", {"table": table, **members})


def upload(signed, data=b"new", headers=None):
    return fetch(signed["url"], "PUT", signed["headers"] | (headers or {}), data)[0]


def test_a_url_reads_its_file_and_does_nothing_else(cloud_lake):
    lake, store = cloud_lake, cloud_lake.store
    mine, other = fill(lake, "mine", "other")
    before = content(store, mine)
    assert lake.tarn.get("").ok()["signs_urls"]
    reply = sign(lake.caller("read table mine"), "mine", read=[mine, "/a/local/file"]).ok()
    url = reply["read"][0]
    assert reply["read"][1] is None
    assert 890 < reply["expires_in"] <= 900
    assert fetch(url, headers={"Range": "bytes=0-3"}) == (206, b"PAR1")
    assert fetch(url.replace(store.key(mine), store.key(other)))[0] == 403
    assert fetch(url, "DELETE")[0] == 403
    assert fetch(url, "PUT", {"x-ms-blob-type": "BlockBlob"}, b"x")[0] == 403
    assert content(store, mine) == before


def test_an_upload_creates_its_file_once(cloud_lake):
    lake, store = cloud_lake, cloud_lake.store
    (committed,) = fill(lake, "t")
    writer, path = lake.caller("write table t"), f"{folder_of(lake, 't')}a=b c+é%/new.parquet"
    (signed,) = sign(writer, "t", write=[path]).ok()["write"]
    assert upload(signed) in (200, 201)
    assert upload(signed, b"other") in (403, 409, 412)
    unguarded = {name: value for name, value in signed["headers"].items() if name != "if-none-match"}
    assert fetch(signed["url"], "PUT", unguarded, b"other")[0] in (400, 403)
    assert fetch(signed["url"], "DELETE", signed["headers"])[0] in (400, 403)
    assert content(store, path) == b"new"
    assert fetch(sign(writer, "t", read=[path]).ok()["read"][0]) == (200, b"new")
    assert "in use" in sign(writer, "t", write=[committed]).error(403, "forbidden")["message"]


def test_an_upload_cannot_become_a_copy_of_another_tables_file(minio_lake):
    lake, store = minio_lake, minio_lake.store
    _, other = fill(lake, "t", "other")
    path = f"{folder_of(lake, 't')}new.parquet"
    (signed,) = sign(lake.caller("write table t"), "t", write=[path]).ok()["write"]
    assert upload(signed, b"", {"x-amz-copy-source": f"/{store.key(other)}"}) >= 400
    assert not exists(store, path)
    assert "x-amz-meta-snowball-auto-extract" in signed["url"]


def test_only_a_tables_own_files_are_signed(minio_lake):
    lake = minio_lake
    mine, other = fill(lake, "t", "t2")
    folder, writer = folder_of(lake, "t"), lake.caller("write table t")
    elsewhere = [other, f"{folder}../t2/a", f"{folder}/a", f"{folder}a?b", folder, folder[:-1], f"s3://{BUCKET}/ready"]
    for path in [*elsewhere, f"{lake.data_path}.tarn-owner", f"{folder}_iceberg/another/a.avro"]:
        for access in ("read", "write"):
            sign(writer, "t", **{access: [path]}).error(403, "forbidden")
    sign(writer, "t", write=[f"{folder}a/.tarn-owner"]).error(403, "forbidden")
    sign(writer, "t", read=["relative.parquet"]).error(400, "invalid_request")
    sign(writer, "t2", read=[other]).error(404, "table_not_found")
    writer.post("urls", {"table_id": lake.table_id("t2"), "read": [other]}).error(404, "table_not_found")
    sign(lake.caller("read table t"), "t", write=[f"{folder}a"]).error(403, "forbidden")
    assert len(sign(writer, "t", read=[mine] * 10_000).ok()["read"]) == 10_000
    sign(writer, "t", read=[mine] * 10_001).error(413, "too_large")
    sign(writer, "t", read=[folder + "a/" * 1900 + "b"] * 100).error(413, "too_large")


def test_tables_that_share_a_folder_get_only_their_own_files(minio_lake):
    lake = minio_lake
    (old,) = fill(lake, "t")
    lake.duck("ALTER TABLE t RENAME TO old")
    (new,) = fill(lake, "t")
    assert folder_of(lake, "t") == folder_of(lake, "old")
    reader = lake.caller("read table t")
    assert fetch(sign(reader, "t", read=[new]).ok()["read"][0])[0] == 200
    for path in (old, f"{folder_of(lake, 't')}uncommitted.parquet"):
        sign(reader, "t", read=[path]).error(403, "forbidden")
    sign(lake.caller("write table t"), "t", read=[old]).error(403, "forbidden")


def test_what_an_expired_table_left_in_the_folder_is_not_signed(minio_lake):
    lake = minio_lake
    lake.tarn.commit(create("t")).ok()
    path = f"{folder_of(lake, 't')}salaries.parquet"
    lake.duck(f"COPY (SELECT 1::BIGINT AS x) TO '{path}'")
    lake.tarn.commit(import_files("t", path)).ok()
    lake.tarn.commit(create("t", replace=True)).ok()
    lake.job("expire", older_than="0s")
    assert exists(lake.store, path)
    sign(lake.caller("read table t"), "t", read=[path]).error(403, "forbidden")


def test_no_table_reaches_into_a_lake_that_lies_in_the_data_path(minio_lake, new_lake):
    lake = minio_lake
    with new_lake() as inner:
        settings = f'database = "{inner.database.url}" data_path = "{lake.data_path}team/"'
        (lake.folder / "tarn.conf").write_text(f"lake inner {{ {settings} }}")
        server = lake.replica(*lake.flags, "--config", lake.folder / "tarn.conf")
        server.commit({"op": "create_schema", "schema": "team"}, create("team.main"), create("t")).ok()
        sign(server, "team.main", read=[f"{lake.data_path}team/main/t/a.parquet"]).error(403, "forbidden")
        server.post("credentials", {"table": "team.main"}).error(403, "forbidden")
        server.post("credentials", {"table": "t"}).ok()
        server.stop()


def test_no_table_reaches_into_the_lake_of_another_server(minio_lake, new_lake):
    lake = minio_lake
    lake.tarn.commit({"op": "create_schema", "schema": "team"}, create("team.main"), create("t")).ok()
    for folder in ("team/", "main/t/deep/"):
        with new_lake() as inner:
            inner.data_path = lake.data_path + folder
            inner.serve(*lake.flags)
            assert inner.command("claim", *lake.flags).returncode == 0
    for table, path in [("team.main", "team/main/t/a.parquet"), ("t", "main/t/deep/main/u/a.parquet")]:
        for use in ("read", "write"):
            refusal = sign(lake.tarn, table, **{use: [lake.data_path + path]}).error(403, "forbidden")
            assert "another lake" in refusal["message"]
    lake.tarn.post("credentials", {"table": "team.main"}).error(403, "forbidden")
    sign(lake.tarn, "t", write=[f"{lake.data_path}main/t/deeper/a.parquet"]).ok()


def test_a_file_elsewhere_is_signed_also_after_a_merge_a_rename_and_a_drop(minio_lake):
    lake, store = minio_lake, minio_lake.store
    paths = [store.url(f"{lake.landing}/{name}.parquet") for name in ("a", "b", "not-imported")]
    lake.tarn.commit(create("t")).ok()
    for path in paths:
        lake.duck(f"COPY (SELECT 1::BIGINT AS x) TO '{path}'")
    lake.tarn.commit(import_files("t", *paths[:2])).ok()
    reader, table_id = lake.caller("read table t"), lake.table_id("t")
    assert lake.job("compact", "t")["files_read"] == 2
    lake.duck("ALTER TABLE t RENAME TO u; DROP TABLE u")
    urls = reader.post("urls", {"table_id": table_id, "read": paths[:2]}).ok()["read"]
    assert [fetch(url)[0] for url in urls] == [200, 200]
    reader.post("urls", {"table_id": table_id, "read": paths[2:]}).error(403, "forbidden")


def test_a_new_table_gets_a_folder_of_its_own_before_it_exists(cloud_lake):
    lake, chosen = cloud_lake, str(uuid.uuid4())
    writer, folder = lake.caller("write schema main"), f"{lake.data_path}main/{chosen}/"
    request = {"schema": "main", "uuid": chosen.upper()}
    (signed,) = writer.post("urls", request | {"write": [f"{folder}a.parquet"]}).ok()["write"]
    assert upload(signed) in (200, 201)
    writer.post("urls", request | {"write": [f"{lake.data_path}main/t/a.parquet"]}).error(403, "forbidden")
    lake.caller("read").post("urls", request | {"read": [f"{folder}a.parquet"]}).error(403, "forbidden")
    writer.commit(create("t", uuid=chosen, own_folder=True)).ok()
    assert folder_of(lake, "t") == folder


@pytest.mark.parametrize("name", ["t", "..", "a/b"])
def test_only_a_uuid_names_a_new_tables_folder(minio_lake, name):
    minio_lake.tarn.post("urls", {"schema": "main", "uuid": name, "read": []}).error(403, "forbidden")


def test_a_server_without_keys_says_so(lake):
    lake.data_path = f"s3://{BUCKET}/data/"
    lake.tarn.commit(create("t")).ok()
    assert not lake.tarn.get("").ok()["signs_urls"]
    sign(lake.tarn, "t", write=[f"{folder_of(lake, 't')}a"]).error(400, "unsupported")
    lake.tarn.post("credentials", {"table": "t"}).error(400, "unsupported")
