from pydantic import Field

from services.common.settings import FromEnvironment


class WebSettings(FromEnvironment):
    site_name: str = Field("Broadsheet", max_length=60)
    """The name on the site's masthead."""
