"""Signing up, in and out, roles, and the commands for accounts."""

import re
import subprocess

from tests.support.callers import BEHIND_A_PROXY, PASSWORD, refusal, server_key, session_for
from tests.support.publisher import Publisher
from tests.support.server import BROADSHEET, environment, eventually

SETTINGS = BEHIND_A_PROXY
SPENT = (403, "That invitation was used, has expired or was withdrawn; ask for a new one.")


def sign_up(visitor, username, invitation, password=PASSWORD):
    return visitor.post("/v1/accounts", json={"username": username, "password": password, "invitation": invitation})


def sign_in(visitor, username, password=PASSWORD, **options):
    return visitor.post("/v1/sessions", json={"username": username, "password": password}, **options)


def invitation(server, role="reader"):
    return server.write("/v1/accounts/invitations", {"role": role})


def test_the_first_start_prints_a_link_that_makes_one_admin(server, visitor):
    code = eventually(lambda: re.search(rf"{server.url}/join\?invitation=(\S+)", server.log.read_text()))[1]
    of_another_start = server.write("/internal/profile/first-admin")
    assert visitor.read("/v1/accounts/status") == {"has_admin": False, "sign_up": "closed"}
    assert sign_up(visitor, "Root", code).json()["account"]["role"] == "admin"
    assert visitor.read("/v1/accounts/status")["has_admin"]
    assert refusal(sign_up(visitor, "second", code)) == refusal(sign_up(visitor, "third", of_another_start)) == SPENT
    assert server.write("/internal/profile/first-admin") is None
    demotion = server.patch("/v1/accounts/root", json={"role": "reader"})
    assert refusal(demotion) == (409, '"Root" is the only admin; make another first.')
    (root,) = server.read("/v1/accounts", q="Root")["items"]
    for path in ("/v1/accounts/Root", f"/v1/readers/{root['reader']}/data"):
        assert refusal(server.delete(path)) == refusal(demotion)


def test_sign_up_is_closed_even_to_a_site_that_sends_the_admin_key(server, visitor):
    for caller in (visitor, server):
        assert refusal(sign_up(caller, "eve", None)) == (403, "Sign-up is closed; ask the operator for an invitation.")


def test_an_invitation_survives_a_refused_sign_up_and_can_be_withdrawn(server, visitor):
    first, second = invitation(server, "editor"), invitation(server)
    session_for(server, "Émile")
    assert refusal(sign_up(visitor, " e\u0301MILE ", first["code"])) == (409, 'The username "e\u0301MILE" is taken.')
    assert sign_up(visitor, "zola", first["code"], "short").status_code == 422
    assert sign_up(visitor, "zola", first["code"]).json()["account"]["role"] == "editor"
    assert [each["id"] for each in server.read("/v1/accounts/invitations")["items"]] == [second["id"]]
    server.write(f"/v1/accounts/invitations/{second['id']}", method="DELETE")
    assert refusal(sign_up(visitor, "late", second["code"])) == SPENT


def test_a_username_never_claims_the_reader_of_that_id(server, visitor):
    server.set_profile("subscriber-7", {"Sports": 1})
    token = sign_up(visitor, "subscriber-7", invitation(server)["code"]).json()["token"]
    assert visitor.using(token).read("/v1/readers/me/profile")["categories"] == {}
    assert visitor.get("/v1/readers/subscriber-7/profile").status_code == 403


def test_signing_out_ends_that_session_alone_on_every_service(server, visitor):
    laptop = session_for(server, "ada")["token"]
    phone = sign_in(visitor, "ADA").json()["token"]
    assert visitor.using(laptop).delete("/v1/sessions/current").status_code == 204
    for path in ("/v1/sessions/current", "/v1/articles", "/v1/categories", "/v1/recommendations"):
        assert refusal(visitor.using(laptop).get(path)) == (401, "That token was revoked.")
        assert visitor.using(phone).get(path).status_code == 200


def test_changing_a_password_takes_the_old_one_and_ends_other_sessions(server, visitor):
    old = session_for(server, "bo")["token"]
    change = {"current_password": "a guess", "password": "pässword two"}
    reply = visitor.using(old).put("/v1/sessions/current/password", json=change)
    assert refusal(reply) == (422, "current_password: is wrong")
    new = visitor.write("/v1/sessions/current/password", change | {"current_password": PASSWORD}, method="PUT")
    assert visitor.get("/v1/sessions/current").status_code == 401
    assert visitor.using(new["token"]).read("/v1/sessions/current")["username"] == "bo"
    assert sign_in(visitor, "bo", "pa\u0308ssword two").status_code == 200


def test_guessing_is_throttled_without_locking_the_owner_out(server, visitor):
    session_for(server, "cy")
    wrong = (401, "The username or the password is wrong.")
    assert refusal(sign_in(visitor, "nobody")) == wrong
    assert [refusal(sign_in(visitor, "cy", f"guess {n}")) for n in range(5)] == [wrong] * 5
    locked = sign_in(visitor, "Cy")
    assert locked.status_code == 429
    assert 0 < int(locked.headers["Retry-After"]) <= 180
    assert sign_in(visitor, "cy", headers={"X-Forwarded-For": "203.0.113.1"}).status_code == 200
    server.write("/v1/accounts/cy", {"password": "a fresh start"}, method="PATCH")
    assert sign_in(visitor, "cy", "a fresh start").status_code == 200


def test_many_addresses_cannot_lock_out_one_that_has_signed_in_before(server, visitor):
    session_for(server, "dora")
    assert sign_in(visitor, "dora").status_code == 200

    def guess(n):
        return sign_in(visitor, "dora", "a guess", headers={"X-Forwarded-For": f"203.0.113.{n}"}).status_code

    assert 429 in map(guess, range(10, 100))
    visitor.using(sign_in(visitor, "dora").json()["token"])
    change = {"current_password": PASSWORD, "password": "a fresh start"}
    assert visitor.put("/v1/sessions/current/password", json=change).status_code == 200


def test_a_new_password_ends_feed_tokens_too_and_a_new_role_does_not(server, visitor):
    feed = visitor.using(session_for(server, "eli")["token"]).write("/v1/readers/me/feed-token")["token"]
    del visitor.headers["Authorization"]
    for change, status in (({"role": "editor"}, 200), ({"password": "a fresh start"}, 401)):
        server.write("/v1/accounts/eli", change, method="PATCH")
        assert visitor.get("/v1/atom", params={"token": feed}).status_code == status


def test_the_command_resets_a_password_and_ends_its_sessions(server, visitor):
    token = session_for(server, "Di Vine")["token"]
    command = [BROADSHEET, "accounts", "reset-password", "di vine"]
    settings = environment(url=server.url, admin_key=server.key)
    done = subprocess.run(command, input="brand new words\n", env=settings, capture_output=True, text=True)
    assert done.stdout == "Di Vine has a new password, and is signed out everywhere.\n"
    assert visitor.using(token).get("/v1/recommendations").status_code == 401
    assert sign_in(visitor, "Di Vine").status_code == 401
    assert sign_in(visitor, "Di Vine", "brand new words").status_code == 200


def test_a_demoted_editor_loses_the_desk_at_once(server, visitor):
    visitor.using(session_for(server, "ed", "editor")["token"])
    assert visitor.get("/v1/feeds").status_code == 200
    assert server.cli("accounts", "set-role", "ed", "reader").stdout == "ed now has the role reader.\n"
    assert visitor.get("/v1/feeds").status_code == 401
    assert visitor.using(sign_in(visitor, "ed").json()["token"]).get("/v1/feeds").status_code == 403


def test_deleting_an_account_erases_its_reader_and_frees_the_name(server, visitor):
    session = session_for(server, "fay")
    visitor.using(session["token"]).report("read", "a")
    server.write("/v1/accounts/fay", method="DELETE")
    assert server.get(f"/v1/readers/{session['account']['reader']}/profile").status_code == 404
    assert visitor.get("/v1/sessions/current").status_code == 401
    assert session_for(server, "fay")["account"]["reader"] != session["account"]["reader"]


def test_a_guest_who_signs_in_keeps_what_they_read(server, visitor, publishable):
    reader = session_for(server, "gus")["account"]["reader"]
    guest = visitor.become_guest(publishable)
    visitor.report("read", "as a guest")
    visitor.write("/v1/sessions", {"username": "gus", "password": PASSWORD, "guest_token": guest["token"]})
    assert [each["article"] for each in server.read(f"/v1/readers/{reader}/data")["records"]["events"]] == [
        "as a guest"
    ]


def test_accounts_come_in_pages_and_can_be_found_by_name_or_by_reader(server):
    readers = [session_for(server, name)["account"]["reader"] for name in ("Pa_1", "pa_2", "pax")]

    def names(**query):
        page = server.read("/v1/accounts", **query)
        return [each["username"] for each in page["items"]], page["next_cursor"]

    first, cursor = names(q="PA_", limit=1)
    assert (first, names(q="PA_", cursor=cursor)) == (["Pa_1"], (["pa_2"], None))
    assert names(readers=readers[1:]) == (["pa_2", "pax"], None)


def test_only_the_admin_points_a_source_at_a_private_address(server, visitor):
    refused = 403, "Only the admin may give a source a `url` that is not a public https:// or wss:// address."
    visitor.using(server_key(server, "editorial"))
    with Publisher() as site:
        source = {"kind": "mastodon", "url": site.url, "paused": True}
        for url in site.url, site.url.replace("http://127.0.0.1", "https://localhost"):
            assert refusal(visitor.post("/v1/sources", json=source | {"url": url})) == refused
        server.write("/v1/sources", source)
        assert refusal(visitor.patch("/v1/sources/mastodon", json={"url": f"{site.url}/other"})) == refused
        assert visitor.write("/v1/sources/mastodon", {"tag": "news"}, method="PATCH")["tag"] == "news"
    assert visitor.write("/v1/sources", {"kind": "bluesky", "paused": True})["status"] == "paused"
