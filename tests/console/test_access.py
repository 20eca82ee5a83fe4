"""Tokens and grants, and the marks on what a caller may not do."""

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert
from tests.console.test_actions import confirm
from tests.harness.identity import Key, Provider


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return Key(tmp_path_factory.mktemp("keys"), "ec", None)


@pytest.fixture(scope="module")
def provider(key):
    with Provider(key) as provider:
        yield provider


@pytest.fixture(scope="module")
def guarded(new_lake, provider):
    with new_lake() as lake:
        admin = lake.serve_guarded(*provider.flags)
        admin.commit({"op": "create_schema", "schema": "s"}, create("s.t"), create("other")).ok()
        admin.commit(insert("s.t", [1]), {"op": "create_tag", "tag": "v1"}).ok()
        yield lake


def sign_in(console, lake, secret, *view):
    page = console.open(lake.tarn, *view)
    page.get_by_label("API token or JWT").fill(secret)
    console.press("Sign in")
    expect(page.locator("h1")).not_to_have_text("Sign in")
    return console.settled()


def marks(page):
    buttons = page.locator("main button[aria-disabled=true]").all()
    return {button.inner_text(): button.get_attribute("title").split("grant of ")[1] for button in buttons}


RESTORE, TAG = {"Restore…": "admin on table s.t."}, {"Tag…": "write on the lake."}


@pytest.mark.parametrize(
    ("grant", "marked"),
    [
        (
            "read table s.t",
            RESTORE | TAG | {"Revert…": "write on table s.t.", "Clone…": "write on the schema of the new table."},
        ),
        ("write", RESTORE),
        ("admin schema s", TAG),
    ],
)
def test_actions_that_the_caller_lacks_are_marked_with_the_grant(console, guarded, grant, marked):
    page = sign_in(console, guarded, guarded.token(grant), "history", "s.t")
    console.rows("Snapshots")
    assert marks(page) == marked
    page.locator("main button[aria-disabled=true]").filter(has_text=next(iter(marked))).first.focus()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(next(iter(marked.values())))


def test_an_admin_makes_a_token_whose_secret_is_shown_once_and_revokes_its_own(console, guarded):
    page, name = sign_in(console, guarded, guarded.token("admin", name="me"), "access"), "<b>/?#"
    console.press("New token…")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Table", exact=True).fill("s.t")
    console.press("Create")
    secret = page.get_by_role("region", name="Secret").inner_text()
    holder = guarded.tarn.using(secret)
    assert [(grant["level"], grant["table"]) for grant in holder.get("whoami").ok()["grants"]] == [("read", "s.t")]
    assert secret not in str([console.requests, page.url, page.evaluate("[{...sessionStorage}, {...localStorage}]")])
    expect(page.get_by_role("dialog")).to_have_count(1)
    confirm(console, "Close")
    expect(page.get_by_label(f"Revoke token {name}")).to_be_visible()
    assert secret not in page.content()
    assert [f"token {name}", "read", "table s.t", "token:me"] in [row[:4] for row in console.rows("Grants")]

    console.press(f"Revoke token {name}")
    expect(page.get_by_role("dialog")).not_to_contain_text("signed out")
    confirm(console, "Revoke")
    holder.get("whoami").error(401, "unauthenticated")
    console.press("Revoke token me")
    expect(page.get_by_role("dialog")).to_contain_text("You will be signed out")
    console.press("Revoke")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_an_admin_of_a_schema_by_a_claim_grants_inside_it(console, guarded, provider, key):
    guarded.tarn.post("grants", {"level": "admin", "schema": "s", "claim": "sub", "value": "user-1"}).ok()
    guest = guarded.caller("read table other", name="guest")
    page = sign_in(console, guarded, key.sign(provider.claims(), "ES256"), "access")
    assert console.rows("Your grants") == [["schema s", "admin"]]
    assert {row[2] for row in console.rows("Grants")} == {"schema s"}
    expect(page.locator("main")).to_contain_text("needs a grant of admin on the lake")
    console.press("Grant…")
    page.get_by_label("Token's name").fill("guest")
    page.get_by_label("Table", exact=True).fill("other")
    console.press("Grant")
    expect(page.get_by_role("alert")).to_contain_text("there is no main.other that you may read")
    page.get_by_label("Table", exact=True).fill("s.t")
    confirm(console, "Grant")
    guest.get("tables/s.t").ok()
    console.press("Remove read on table s.t from token guest")
    confirm(console, "Remove")
    guest.get("tables/s.t").error(404, "table_not_found")


def test_a_reader_sees_its_own_grants_and_what_the_rest_needs(console, guarded):
    page = sign_in(console, guarded, guarded.token("read table s.t"), "access")
    assert console.rows("Your grants") == [["table s.t", "read"]]
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    for view in ("tags", "consumers"):
        expect(console.open(guarded.tarn, view).locator(".empty")).to_contain_text("grant of read on the lake")


def test_without_authentication_the_page_says_so(console, shared_lake):
    expect(console.open(shared_lake.tarn, "access").locator(".banner")).to_contain_text("without authentication")
