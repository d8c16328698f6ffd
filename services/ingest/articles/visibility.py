"""What a caller may see of one article: the paywall, embargoes and expiry."""

from services.common import clock
from services.common.auth.callers import Caller
from services.common.errors import NotFoundError
from services.ingest.articles.models import Article


def shown_to(caller: Caller, article: Article, *, asked_as: str) -> Article:
    now = clock.now()
    on_show = (article.embargo_until or now) <= now < (article.expires_at or now + 1)
    if not (on_show or caller.may("articles") or caller.may("editorial")):
        # In the words used for an unknown id, so that guessing ids does not show what is coming.
        raise NotFoundError(f'There is no article "{asked_as}".')
    if article.restricted and not caller.sees_restricted:
        return article.model_copy(update={"body": "", "body_html": ""})
    return article
