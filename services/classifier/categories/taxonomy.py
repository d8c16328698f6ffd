"""The categories that a site sorts its articles into, and what it says about each."""

import re
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StringConstraints, ValidationError, model_validator

from services.common.categories import category_key
from services.common.contracts.fields import PRINTABLE, STORABLE, ApiModel
from services.common.errors import InvalidError
from services.common.http.problems import describe
from services.common.text.hashing import hash_hex

MAX_CATEGORIES = 100
MAX_TEXTS = 10_000
MAX_NESTING = 32

CategoryName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=PRINTABLE)]
Passage = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), STORABLE]

# As in "Sport > Football", "Football | The Daily Planet" and "sport/football".
_SECTION_LEVELS = re.compile(r"\s*[/|>:»]\s*|\s+[-–—]\s+")

# One that is never closed runs to the end, so that no text is scanned twice.
_STRINGS_AND_COMMENTS = re.compile(
    r"""  "{3} (?:[^"\\] | \\. | "(?!""))*+ "{0,5}  |  '{3} (?:[^'] | '(?!''))*+ '{0,5}
       |  " (?:[^"\\\n] | \\.)*+ "?  |  '[^'\n]*+ '?  |  \#[^\n]*+  """,
    re.VERBOSE | re.DOTALL,
)


class Category(ApiModel):
    # A misspelt "exmaples" would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid")

    name: CategoryName
    description: Passage = ""
    """What belongs in it, in a sentence."""
    sections: list[CategoryName] = Field([], max_length=1000)
    """Feed sections that mean this category, besides its own name."""
    formerly: list[CategoryName] = Field([], max_length=MAX_CATEGORIES)
    """Earlier categories that it takes over from, with their readers and corrections."""
    topics: list[Passage] = Field([], max_length=MAX_TEXTS)
    """Subjects that it covers, a few words each."""
    examples: list[Passage] = Field([], max_length=MAX_TEXTS)
    """Headlines with their standfirsts."""

    @property
    def texts(self) -> list[str]:
        return list(filter(None, [f"{self.name}. {self.description}", *self.topics, *self.examples]))


class Taxonomy(ApiModel):
    items: list[Category] = Field(min_length=2, max_length=MAX_CATEGORIES)

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        claimed: dict[str, Category] = {}
        for category in self.items:
            for name in (category.name, *category.formerly, *category.sections):
                other = claimed.setdefault(category_key(name), category)
                if other is not category:
                    raise ValueError(f'"{name}" would mean both {other.name} and {category.name}; keep it in one')
        if sum(len(category.texts) for category in self.items) > MAX_TEXTS:
            raise ValueError(f"there can be at most {MAX_TEXTS:,} topics and examples in all")
        return self

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.items]

    @cached_property
    def digest(self) -> str:
        return hash_hex(self.model_dump_json())

    def named(self, name: str) -> str | None:
        """Our spelling of a category's name, or of a former one: "Life Style" for "lifestyle"."""
        return self._by_name.get(category_key(name))

    def require(self, name: str, *, field: str | None = None) -> str:
        if found := self.named(name):
            return found
        raise InvalidError(f'unknown category "{name}"; choose from {", ".join(self.names)}', field=field)

    def of_section(self, section: str) -> str | None:
        """The category that a section means. Of one with several levels, the last that we know decides."""
        return self._by_section.get(self._deciding_key(section))

    def former_name(self, section: str) -> str | None:
        """The name under `formerly` that a section or a given category has, if it has one."""
        return self._former_names.get(self._deciding_key(section))

    def has(self, name: str) -> bool:
        """Whether it is one of today's categories, in any spelling."""
        return category_key(self.named(name) or "") == category_key(name)

    def _deciding_key(self, section: str) -> str:
        keys = map(category_key, (section, *reversed(_SECTION_LEVELS.split(section))))
        return next((each for key in keys for each in (key, key.removesuffix("news")) if each in self._by_section), "")

    @cached_property
    def _former_names(self) -> dict[str, str]:
        return {category_key(name): name for each in self.items for name in each.formerly}

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {category_key(name): each.name for each in self.items for name in (each.name, *each.formerly)}

    @cached_property
    def _by_section(self) -> dict[str, str]:
        return {category_key(section): each.name for each in self.items for section in each.sections} | self._by_name


def default_taxonomy_file() -> str:
    return files(__package__).joinpath("categories.toml").read_text(encoding="utf-8")


@cache
def default_taxonomy() -> Taxonomy:
    return parse_taxonomy(default_taxonomy_file())


def _refuse_deep_nesting(text: str) -> None:
    """The parser recurses on brackets, and takes quadratic time and memory over the dots of one key."""
    depth = 0
    for line in _STRINGS_AND_COMMENTS.sub("", text).splitlines():
        for mark in re.findall(r"[][{}]", line):
            depth += 1 if mark in "[{" else -1
            if depth > MAX_NESTING:
                break
        if max(depth, line.count(".")) > MAX_NESTING:
            raise InvalidError(f"this is nested more than {MAX_NESTING} levels deep")


def parse_taxonomy(text: str) -> Taxonomy:
    """From a categories file, which has a TOML table for each category."""
    _refuse_deep_nesting(text)
    try:
        tables = tomllib.loads(text)
    except ValueError as error:  # a number that is too long is no `TOMLDecodeError`
        raise InvalidError(f"this is not valid TOML: {error}") from None
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InvalidError(f'"{name}" should be under a category\'s heading, such as [Sports]')
    items = [{key.lower(): value for key, value in table.items()} | {"name": name} for name, table in tables.items()]
    try:
        return Taxonomy.model_validate({"items": items})
    except ValidationError as error:
        first = error.errors()[0]
        match first["loc"]:
            case (_, int(index), *within):
                problem = describe({**first, "loc": (list(tables)[index], *within)})
            case _:
                problem = describe({**first, "loc": ("categories",)})
        raise InvalidError(str(problem)) from None
