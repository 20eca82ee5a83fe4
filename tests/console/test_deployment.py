"""The console as it is deployed: behind a proxy, with an identity provider, and on a bucket."""

import time

import pytest
from playwright.sync_api import expect

from tests.blackbox.support import create, insert
from tests.cloud.support import move_to
from tests.console.reverse_proxy import reverse_proxy
from tests.harness.identity import Key, Provider
from tests.harness.seaweed import Seaweed


@pytest.mark.parametrize("keeps_host", [True, False])
def test_without_authentication_a_proxy_needs_its_name_allowed(console, shared_lake, table, tmp_path, keeps_host):
    shared_lake.tarn.commit(create(table), insert(table, [1])).ok()
    allowing = shared_lake.replica("--allow-host", "tarn.example")
    with reverse_proxy(allowing, tmp_path, keeps_host=keeps_host) as proxy:
        console.origin = proxy.url
        console.page.goto(f"{proxy.url}/ui#/default/table/{table}")
        assert console.figures()["Rows"] == "1"
        assert console.page.url == f"{proxy.url}/ui/#/default/table/{table}"
        expect(console.page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    ("origin", "site", "status"),
    [
        ("https://localhost:8443", "same-origin", 200),
        ("https://localhost:8443", "same-site", 403),
        ("https://site.example", "same-origin", 403),
        ("null", "same-origin", 403),
    ],
)
def test_a_rewritten_host_lets_in_only_the_servers_own_pages(shared_lake, origin, site, status):
    headers = {"Origin": origin, "Sec-Fetch-Site": site}
    assert shared_lake.tarn.request("GET", "tables", headers=headers).status == status


def test_a_lake_in_a_bucket_is_used_with_a_jwt_through_a_proxy(console, lake, tmp_path):
    key = Key(tmp_path, "issuer")
    with Seaweed() as store, Provider(key) as provider:
        move_to(lake, store)
        tarn = lake.serve_guarded(*lake.flags, *provider.flags, "--grant-claim", "admin:groups=staff")
        lake.duck("CREATE TABLE t AS FROM range(4000, 6000); DELETE FROM t WHERE range >= 5500")
        with reverse_proxy(tarn, tmp_path, keeps_host=True) as proxy:
            page = console.open(proxy, "table", "t")
            console.sign_in(key.sign(provider.claims(exp=time.time() - 3600), "ES256"))
            expect(page.get_by_role("alert")).to_contain_text("expired")
            console.sign_in(key.sign(provider.claims(), "ES256"))
            expect(page.locator("header")).to_contain_text("oidc:user-1")
            assert console.figures()["Rows"] == "1,500"
            for view in ("rows", "history", "plan", "jobs"):
                expect(console.visit(view, "t").get_by_role("alert")).to_have_count(0)
            console.press("Run")
            expect(page.get_by_text("The check found no damage.")).to_be_visible()
