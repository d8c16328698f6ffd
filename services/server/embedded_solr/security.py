"""The `security.json` that makes a Solr ask for a password."""

import json
import secrets
from base64 import b64encode
from hashlib import sha256

USER = "broadsheet"


def solr_security(password: str) -> str:
    salt = secrets.token_bytes(32)
    digest = sha256(sha256(salt + password.encode()).digest()).digest()
    credentials = {USER: f"{b64encode(digest).decode()} {b64encode(salt).decode()}"}
    plugin = {"class": "solr.BasicAuthPlugin", "blockUnknown": True, "credentials": credentials}
    return json.dumps({"authentication": plugin})
