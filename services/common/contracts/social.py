"""Past scores and mentions, which hybrid asks popularity for. Its topic has only the running totals."""

from pydantic import BaseModel

HISTORY_PATH = "/internal/popularity/history"
WINDOW_PATH = "/internal/popularity/window"
STORIES_PATH = "/internal/popularity/stories"


class HourlyScores(BaseModel):
    half_life: float | None
    hours: list[tuple[str, float, float]]
    """An article, the start of an hour, and what that hour's posts earned it before any decay."""


class MentionWindow(BaseModel):
    since: float
    until: float
    mentions: int = 0
    scores: dict[str, float]
    """What the window's posts earned the most talked-about articles, before any decay."""


class StoryMentionsQuery(BaseModel):
    since: float
    until: float
    stories: list[list[str]]
    """Each story's articles."""


class SourceTalk(BaseModel):
    mentions: int
    accounts: int


class StoryMentions(BaseModel):
    score: float
    sources: dict[str, SourceTalk] = {}
    by_hour: dict[float, int] = {}
    """Mentions, by the start of each hour that has any."""


class StoryMentionsReply(BaseModel):
    stories: list[StoryMentions]
