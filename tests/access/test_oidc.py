"""JWTs of an OpenID Connect provider, and grants to their claims."""

import hmac
import signal
import time

import pytest

from tests.blackbox.support import create, eventually, insert
from tests.harness import run_tarn
from tests.harness.identity import Key, Provider, encode, openssl

STAFF = ["--grant-claim", "read:groups=staff"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return {
        name: Key(folder, name, bits) for name, bits in [("rsa", 2048), ("weak", 1024), ("ec", None), ("next", None)]
    }


@pytest.fixture(scope="module")
def provider(keys):
    with Provider(keys["rsa"], keys["weak"], keys["ec"]) as provider:
        provider.keys += [
            {"kid": "shared", "kty": "oct", "k": encode(b"0" * 32)},
            keys["rsa"].public | {"kid": "pinned", "alg": "RS512"},
            keys["next"].public | {"kid": "cipher", "use": "enc"},
            {"kid": "broken", "kty": "RSA"},
        ]
        yield provider


@pytest.fixture(scope="module")
def lake(new_lake, provider):
    with new_lake() as lake:
        lake.serve_guarded(*provider.flags, *STAFF).commit(create("t")).ok()
        yield lake


@pytest.mark.parametrize(
    ("key", "algorithm", "header"),
    [
        ("rsa", "RS256", {}),
        ("rsa", "RS512", {"kid": "pinned"}),
        ("rsa", "PS256", {}),
        ("ec", "ES256", {}),
        ("ec", "ES256", {"kid": None}),
    ],
)
def test_a_token_of_the_provider_is_accepted(lake, provider, keys, key, algorithm, header):
    token = keys[key].sign(provider.claims(aud=["other", "tarn"], nbf=time.time() + 10), algorithm, **header)
    assert lake.tarn.using(token).get("whoami").ok() == {"caller": "oidc:user-1", "grants": [{"level": "read"}]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"iss": "https://id.example"}, "issuer"),
        ({"iss": None}, "issuer"),
        ({"iss": "127.0.0.1"}, "issuer"),
        ({"aud": None, "client_id": "other"}, "audience"),
        ({"aud": "other", "client_id": "tarn"}, "audience"),
        ({"aud": "tarn\0x"}, "audience"),
        ({"aud": ["other"]}, "audience"),
        ({"aud": None}, "audience"),
        ({"exp": 1_000_000_000}, "has expired"),
        ({"exp": "9999999999"}, "no expiry"),
        ({"exp": None}, "no expiry"),
        ({"nbf": 9_999_999_999}, "not valid yet"),
    ],
)
def test_wrong_claims_are_refused(lake, provider, keys, change, cause):
    reply = lake.tarn.using(keys["rsa"].sign(provider.claims(**change))).get("tables")
    assert cause in reply.error(401, "unauthenticated")["message"]


def test_the_spellings_of_google_and_cognito_are_accepted(lake, provider, keys):
    for claims in (
        provider.claims(iss=provider.url.removeprefix("http://")),
        provider.claims(aud=None, client_id="tarn"),
    ):
        lake.tarn.using(keys["rsa"].sign(claims)).get("tables").ok()


def test_a_token_that_the_provider_did_not_sign_is_refused(lake, provider, keys):
    claims = provider.claims()
    header, _, signature = keys["rsa"].sign(claims).split(".")

    def with_hmac(kid, secret):
        text = f"{encode({'alg': 'HS256', 'kid': kid})}.{encode(claims)}"
        return f"{text}.{encode(hmac.digest(secret, text.encode(), 'sha256'))}"

    for token in [
        f"{encode({'alg': 'none'})}.{encode(claims)}.",
        f"{header}.{encode(claims)}.",
        f"{header}.{encode(claims | {'sub': 'user-2'})}.{signature}",
        f"{header}.{encode(claims)}.{signature[:40]}",
        f"{encode({'alg': 'ES256', 'kid': 'ec'})}.{encode(claims)}.{encode(bytes(64))}",
        f"{encode({'alg': 'ES256', 'kid': 'ec'})}.{encode(claims)}.AA",
        f"{encode({'alg': 'PS256', 'kid': 'rsa'})}.{encode(claims)}.AA",
        f"{encode({'alg': 7})}.{encode(claims)}.{signature}",
        f"{encode(b'[]')}..",
        "...",
        with_hmac("rsa", openssl("pkey", "-in", keys["rsa"].path, "-pubout")),
        with_hmac("shared", b"0" * 32),
        keys["next"].sign(claims, "ES256", kid="ec"),
        keys["next"].sign(claims, "ES256", kid="rsa"),
        keys["next"].sign(claims, "ES256", kid="cipher"),
        keys["next"].sign(claims, "ES256", kid=None, jwk=keys["next"].public),
        keys["weak"].sign(claims),
        keys["rsa"].sign(claims, kid="pinned"),
        keys["rsa"].sign(claims, crit=["exp"]),
    ]:
        lake.tarn.using(token).get("tables").error(401, "unauthenticated")


@pytest.mark.parametrize(
    ("claim", "value", "matching", "near"),
    [
        ("sub", "etl", {"sub": "etl"}, {"sub": "ETL"}),
        ("roles", "a b", {"roles": ["x", "a b"]}, {"roles": "a b c"}),
        ("scope", "lake.write", {"scope": "openid lake.write"}, {"scope": "lake.writer"}),
        ("realm.roles", "w", {"realm": {"roles": ["w"]}}, {"realm": "w"}),
        ("https://id.example/team", "w", {"https://id.example/team": "w"}, {"team": "w"}),
        ("kubernetes.io.namespace", "w", {"kubernetes.io": {"namespace": "w"}}, {"kubernetes": {"namespace": "w"}}),
        ("access.a.b.roles", "w", {"access": {"a": {}, "a.b": {"roles": ["w"]}}}, {"access": {"a": {"roles": ["w"]}}}),
        ("tenant", "42", {"tenant": 42}, {"tenant": 421}),
        ("is_staff", "true", {"is_staff": True}, {"is_staff": False}),
        ("team", "a", {"team": "a"}, {"team": "a\0b"}),
        ("email", "a@x", {"email": "a@x", "email_verified": True}, {"email": "a@x", "email_verified": False}),
        ("email", "b@x", {"email": "b@x", "email_verified": "true"}, {"email": "b@x", "email_verified": "false"}),
        ("email", "c@x", {"email": "c@x"}, {"email": "c@x", "xms_edov": False}),
        ("phone_number", "+1", {"phone_number": "+1"}, {"phone_number": "+1", "phone_number_verified": False}),
    ],
)
def test_a_grant_goes_to_those_with_the_claim(lake, provider, keys, claim, value, matching, near):
    lake.tarn.post("grants", {"level": "write", "table": "t", "claim": claim, "value": value}).ok()
    lake.tarn.using(keys["rsa"].sign(provider.claims(**matching))).commit(insert("t", [1])).ok()
    lake.tarn.using(keys["rsa"].sign(provider.claims(**near))).commit(insert("t", [1])).error(403, "forbidden")


def test_without_a_grant_no_lake_is_seen(lake, provider, keys):
    caller = lake.tarn.using(keys["rsa"].sign(provider.claims(groups=[])))
    assert caller.get("/v1/lakes").ok()["lakes"] == []
    hidden, absent = (
        caller.get(f"/v1/lakes/{name}").body.replace(name.encode(), b"") for name in ("default", "defaulx")
    )
    assert hidden == absent


def test_keys_are_cached_and_follow_a_rotation(lake, keys):
    with Provider(keys["ec"]) as provider:
        server = lake.replica(*provider.flags, *STAFF)
        old, new = (server.using(keys[name].sign(provider.claims(), "ES256")) for name in ("ec", "next"))
        provider.is_down = True
        old.get("tables").error(503, "unavailable")
        provider.is_down = False
        eventually(lambda: old.get("tables").status == 200)
        assert ([old.get("tables").status for _ in range(20)], provider.fetches) == ([200] * 20, 1)
        assert [new.get("tables").status for _ in range(50)] == [401] * 50
        assert provider.fetches < 10
        provider.keys = [keys["next"].public]
        eventually(lambda: new.get("tables").status == 200)
        old.get("tables").error(401, "unauthenticated")
        provider.is_down = True
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "reloaded" in server.stderr)
        new.get("tables").ok()


def test_a_hangup_reloads_the_file_s_grants_unless_it_is_broken(lake, provider, keys, tmp_path):
    config = tmp_path / "tarn.conf"
    config.write_text('grant_claim = {"read:groups=staff"}')
    caller = lake.replica(*provider.flags, "--config", config).using(keys["rsa"].sign(provider.claims(sub="x")))

    def reload(text, logged):
        config.write_text(text)
        caller.process.send_signal(signal.SIGHUP)
        eventually(lambda: logged in caller.stderr)
        return caller.commit(insert("t", [1])).status

    assert reload('\ngrant_claim = {"own:groups=staff"}', "line 2") == 403
    assert reload('grant_claim = {"write:groups=staff"}', "reloaded the") == 200


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--oidc-issuer", "http://id.example", "--oidc-audience", "a"], "https://"),
        (["--oidc-issuer", "https://id.example"], "--oidc-audience"),
        (["--oidc-issuer", "https://id.example", "--oidc-audience", "a", "--auth=false"], "--auth is false"),
        (["--auth", *STAFF], "needs --oidc-issuer"),
        (["--grant-claim", "read:staff"], "LEVEL:CLAIM=VALUE"),
    ],
)
def test_unsafe_settings_are_refused(lake, flags, cause):
    result = run_tarn("serve", "--database", lake.database.url, *flags)
    assert (result.returncode, cause in result.stderr) == (2, True)
