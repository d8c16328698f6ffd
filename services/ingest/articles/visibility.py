"""What a caller may see of one article: the paywall, embargoes and expiry."""

from services.common import clock
from services.common.auth.callers import Caller
from services.common.errors import NotFoundError
from services.ingest.articles.models import Article


def visible_article(caller: Caller, article: Article, *, requested_id: str) -> Article:
    now = clock.now()
    is_visible = (article.embargo_until or now) <= now < (article.expires_at or now + 1)
    if not (is_visible or caller.may("articles") or caller.may("editorial")):
        # The message is the same as for an unknown id, so that guessing ids does not show what is coming.
        raise NotFoundError(f'There is no article "{requested_id}".')
    if article.restricted and not caller.sees_restricted:
        return article.model_copy(update={"body": "", "body_html": ""})
    return article
