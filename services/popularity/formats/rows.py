"""Reads posts that are in our own format, from a file that may have other fields too."""

from collections.abc import Collection

from services.common.importing.columns import TIME_ALIASES, ColumnNames, date_safeguard
from services.common.text.hashing import hash_hex
from services.popularity.formats.shared import JsonObject
from services.popularity.models import Post

_ALIASES = {
    "created_at": f"{TIME_ALIASES} postedat publishedat",
    "author": "authorid",
}
_COLUMNS = ColumnNames("posts", dict.fromkeys(Post.model_fields, "") | _ALIASES, (), [date_safeguard("created_at")])


class RowReader:
    """Reads one file's rows, and keeps the names of the fields that it left out."""

    def __init__(self, ignored: Collection[str] = ()) -> None:
        self.left_out: JsonObject = {}
        self._ignored = ignored

    def post(self, row: JsonObject, place: str) -> Post:
        given = {name: value for name, value in row.items() if value is not None and (value != "" or name == "text")}
        if isinstance(given.get("links"), str):
            given["links"] = given["links"].split()
        fields, left_out = _COLUMNS.split(given.items(), ignored=self._ignored)
        _COLUMNS.check_left_out(fields, left_out)
        self.left_out |= dict.fromkeys(left_out)
        if "id" not in fields:
            fields["id"] = f"file:{hash_hex(f'{place} {sorted(given.items())}')}"
        # An empty text, unlike a missing one, is a post.
        return Post.model_validate({"source": "file"} | ({"text": ""} if "text" in given else {}) | fields)
