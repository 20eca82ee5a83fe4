"""Long lists: searching and sorting them, and keeping one's place."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import append, create, imaginary, insert

DAYS = [str(date(2012, 1, 1) + timedelta(number)) for number in range(5000)]
SIZES = {DAYS[7]: 3 << 20, DAYS[8]: 900 << 10, DAYS[9]: 1000}


@pytest.fixture(scope="module")
def large(new_lake):
    files = [imaginary(day, partition_values=[day], file_size_bytes=SIZES.get(day, 5000)) for day in DAYS]
    names = ['sales."with space"', 'sales."it\'s ""Odd"""', "main.a_t_4", *(f"sales.t_{n}" for n in range(5000))]
    with new_lake() as lake:
        lake.tarn.commit({"op": "create_schema", "schema": "sales"}, *map(create, names)).ok()
        daily = create("daily", {"day": "date"}, partition_by=["day"])
        lake.tarn.commit(daily, append("daily", *files)).ok()
        for number in range(110):
            lake.tarn.commit(insert("a_t_4", [number])).ok()
        yield lake.tarn


def scroll(page):
    return page.evaluate("scrollY")


def test_a_table_is_found_however_it_is_typed_and_the_exact_name_comes_first(console, large):
    page = console.open(large)

    def found(typed):
        page.get_by_label("Search").fill(typed)
        return page.get_by_role("region", name="Tables").get_by_role("link").all_inner_texts()

    for typed in ('sales."with space"', '"Sales" . "WITH SPACE";', "`sales`.`with space`", "“with space”", "space sal"):
        assert found(typed) == ["with space"]
    assert found('sales."it\'s ""odd"""') == ['it\'s "Odd"']
    assert found("T_4")[:3] == ["t_4", "t_40", "t_41"]
    assert console.open(large, "tables", q="t_4", page=23).get_by_role("link", name="a_t_4").is_visible()


def test_5000_partitions_begin_with_the_newest_and_can_be_sorted_and_searched(console, large):
    page = console.open(large, "table", "daily")

    def days():
        return [row[0] for row in console.rows("Partitions")]

    assert days() == DAYS[:-101:-1]
    region = page.get_by_role("region", name="Partitions")
    region.evaluate("region => region.scrollTop = 2000")
    console.press("Show more (4,900 left)")
    assert (days(), region.evaluate("region => region.scrollTop")) == (DAYS[:-201:-1], 2000)
    expect(page.get_by_role("button", name="Show more")).to_be_focused()
    console.press("Sort by Size")
    assert days()[:2] == DAYS[7:9]
    console.press("Sort by Size")
    assert days()[0] == DAYS[9]
    console.press("Sort by Partition")
    page.get_by_label("Search the partitions").fill("2022-03")
    march = [day for day in DAYS if day.startswith("2022-03")]
    assert days() == march
    page.get_by_role("link", name="Plan explorer").click()
    expect(page.get_by_label("Filter", exact=True)).to_be_visible()
    page.go_back()
    assert days() == march


def test_next_and_back_keep_the_page_the_search_the_scroll_and_the_focus(console, large):
    page = console.open(large)
    page.get_by_label("Search").fill("t_1")
    console.press("Next")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport()
    link = page.get_by_role("link", name="t_185", exact=True)
    link.focus()
    before = scroll(page)
    page.keyboard.press("Enter")
    console.rows("Columns")
    assert before > scroll(page) == 0
    page.go_back()
    expect(link).to_be_focused()
    assert (scroll(page), page.get_by_label("Search").input_value()) == (before, "t_1")


def test_older_snapshots_are_reached_by_pressing_enter_again(console, large):
    page = console.open(large, "history", "a_t_4")
    older = page.get_by_role("link", name="Older")
    older.click()
    expect(page.get_by_role("link", name="Newest")).to_be_attached()
    expect(older).to_be_focused()
    expect(older).to_be_in_viewport()
    assert scroll(page) > 0
    page.keyboard.press("Enter")
    expect(page.get_by_label("The table at snapshot 1", exact=True)).to_be_attached()
