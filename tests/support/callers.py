"""Callers other than the admin."""

from tests.support.server import Api

PASSWORD = "correct horse battery"
# For a server whose visitors name their addresses.
BEHIND_A_PROXY = {"trusted_proxies": "127.0.0.1"}


class Visitor(Api):
    """A browser behind a proxy. It starts with no credential."""

    def __init__(self, url, *, address):
        super().__init__(url)
        del self.headers["Authorization"]
        self.headers["X-Forwarded-For"] = address

    def using(self, credential):
        self.headers["Authorization"] = f"Bearer {credential}"
        return self

    def become_guest(self, publishable):
        guest = self.using(publishable).write("/v1/guests")
        self.using(guest["token"])
        return guest

    def report(self, kind, *articles, **fields):
        events = [{"id": f"{kind} {each}", "article": each, "type": kind} | fields for each in articles]
        return self.write("/v1/events", {"events": events})


def server_key(server, *scopes):
    return server.write("/v1/keys", {"name": " ".join(scopes), "scopes": scopes})["key"]


def token_for(server, reader, **body):
    return server.write(f"/v1/readers/{reader}/tokens", body)["token"]


def session_for(server, username, role="reader"):
    """Makes the account."""
    server.write(f"/v1/accounts/{username}", {"password": PASSWORD, "role": role}, method="PUT")
    return server.write("/v1/sessions", {"username": username, "password": PASSWORD})


def refusal(reply):
    return reply.status_code, reply.json()["detail"]
