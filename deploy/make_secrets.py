"""Generates the Compose stack's secrets on its first start. Each folder is a volume that only its users mount."""

import secrets
from pathlib import Path

from services.server.embedded_solr.security import USER, solr_security

ROOT = Path("/secrets")


def write(name: str, text: str) -> None:
    draft = (ROOT / name).with_suffix(".new")
    draft.write_text(text)
    draft.replace(ROOT / name)


def kept(name: str, prefix: str = "") -> str:
    if not (ROOT / name).exists():
        write(name, prefix + secrets.token_urlsafe(32))
    return (ROOT / name).read_text().strip()


kept("broadsheet/broadsheet_admin_key", "bs_")
kept("broadsheet/broadsheet_signing_key")
postgres, solr = kept("postgres/password"), kept("solr/password")
write("broadsheet/broadsheet_database_url", f"postgresql://broadsheet:{postgres}@postgres/broadsheet")
write("broadsheet/broadsheet_solr_url", f"http://{USER}:{solr}@solr:8983/solr")
write("solr/security.json", solr_security(solr))
