"""Names for snapshots."""

from tests.blackbox.support import create, insert


def tag(name, **members):
    return {"op": "create_tag", "tag": name, **members}


def tags(lake):
    return {item["name"]: item["snapshot"] for item in lake.tarn.get("tags").ok()["tags"]}


def test_a_tag_names_the_snapshot_of_its_commit_or_else_the_head(lake):
    lake.tarn.commit(tag("first"), create("t"), insert("t", [1])).ok()
    lake.tarn.commit(insert("t", [2])).ok()
    assert lake.tarn.commit(tag("Head"), tag("empty", snapshot=0)).ok()["snapshot"]["id"] == lake.head() == 2
    assert tags(lake) == {"empty": 0, "first": 1, "Head": 2}
    assert lake.read("t", tag="FIRST") == [(1,)]


def test_a_tag_moves_only_with_replace_and_can_be_dropped(lake):
    lake.tarn.commit(create("t"), tag("v")).ok()
    with lake.unchanged():
        lake.tarn.commit(tag("V", snapshot=0)).error(409, "already_exists")
        lake.tarn.commit(tag("v", snapshot=2, replace=True)).error(404, "snapshot_not_found")
        lake.tarn.commit(tag("")).error(400, "invalid_request")
        lake.tarn.commit({"op": "drop_tag", "tag": "w"}).error(404, "snapshot_not_found")
    lake.tarn.commit(tag("v", snapshot=0, replace=True)).ok()
    assert tags(lake) == {"v": 0}
    lake.tarn.commit({"op": "drop_tag", "tag": "V"}, {"op": "drop_tag", "tag": "v", "if_exists": True}).ok()
    assert tags(lake) == {}


def test_tags_come_in_pages(lake):
    lake.tarn.commit(*map(tag, "cadb")).ok()
    first = lake.tarn.get("tags", limit=2).ok()
    second = lake.tarn.get("tags", limit=2, page_token=first["next_page_token"]).ok()
    assert [item["name"] for item in first["tags"] + second["tags"]] == list("abcd")
    assert second["next_page_token"] is None
