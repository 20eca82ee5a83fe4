"""A write with the option `idempotency-key` lands once in each table."""

import pytest

from tests.blackbox.support import insert, singles
from tests.plugins.engines import stored_files


def write(spark, table, key):
    spark.range(0, 3, 1, 1).writeTo(table).option("idempotency-key", key).append()


@pytest.mark.parametrize("suffix", ["-7", "k" * 240, " é/日?"], ids=["plain", "long", "odd"])
def test_one_key_lands_once_in_each_table(lake, spark, table, suffix):
    names = [f"{table}_{letter}" for letter in "abc"]
    for name in names:
        lake.duck(f"CREATE TABLE {name} (id BIGINT)")
    for name in names + names[::-1]:
        write(spark, name, table + suffix)
    assert [(lake.duck.rows(name), len(stored_files(lake, name))) for name in names] == [(singles(range(3)), 1)] * 3


def test_keys_that_differ_outside_ascii_are_two_keys(lake, spark, table):
    lake.duck(f"CREATE TABLE {table} (id BIGINT)")
    for letter in "éèé":
        write(spark, table, f"{table}-{letter}")
    assert lake.duck.rows(table) == singles([0, 1, 2] * 2)


def test_a_key_that_another_client_stored_stops_a_repeat_in_its_table_only(lake, spark, table):
    lake.duck(f"CREATE TABLE {table} (id BIGINT); CREATE TABLE {table}_other (id BIGINT)")
    lake.tarn.commit(insert(table, [9]), key=table).ok()
    lake.duck(f"ALTER TABLE {table} RENAME TO {table}_renamed")
    for name in (f"{table}_renamed", f"{table}_other"):
        write(spark, name, table)
    assert (lake.duck.rows(f"{table}_renamed"), lake.duck.rows(f"{table}_other")) == ([(9,)], singles(range(3)))


def test_a_write_that_made_its_table_is_not_repeated_as_an_append(lake, spark, table):
    for name in [table, f"{table}_b"] * 2:
        spark.range(3).write.mode("append").option("idempotency-key", table).saveAsTable(name)
    assert lake.duck.rows(table) == lake.duck.rows(f"{table}_b") == singles(range(3))


def test_a_second_tables_write_whose_reply_was_lost_keeps_its_file(engine, lake, proxy, spark, table):
    lake.duck(f"CREATE TABLE {table} (id BIGINT); CREATE TABLE {table}_b (id BIGINT)")
    write(spark, table, table)
    sql = engine.connect(proxy.url, retries=0)
    proxy.faults += ["lose reply"]
    with pytest.raises(sql.errors, match=f"may or may not have landed.*Repeat the write with the key {table}"):
        write(spark, f"{sql.name}.main.{table}_b", table)
    write(spark, f"{table}_b", table)
    assert lake.duck.rows(f"{table}_b") == singles(range(3))


def test_a_new_token_does_not_repeat_a_write(engine, new_lake):
    with new_lake() as lake:
        lake.serve_guarded()
        lake.duck("CREATE TABLE a (id BIGINT); CREATE TABLE b (id BIGINT)")
        for tables in ("ab", "b", "ab", "ba"):
            sql = engine.connect(lake.tarn.url, token=lake.token(*(f"write table {name}" for name in tables)))
            for name in tables:
                write(sql.session, f"{sql.name}.main.{name}", "daily")
        assert lake.duck.rows("a") == lake.duck.rows("b") == singles(range(3))
