"""Who may call each route. Wherever a route takes a reader, the test names the one whose "own token" it has."""

ADMINS = {"admin key", "admin scope", "admin session"}
EDITORS = ADMINS | {"editorial scope", "editor session"}
PUBLISHERS = ADMINS | {"articles scope", "editor session"}
POSTERS = ADMINS | {"posts scope"}
BACKENDS = ADMINS | {"readers scope"}
THE_READER = BACKENDS | {"own token"}
SESSIONS = {"reader session", "editor session", "admin session"}
TOKENS = SESSIONS | {"own token", "another's token", "guest token"}
VISITORS = EDITORS | PUBLISHERS | BACKENDS | TOKENS | {"publishable key", "read scope"}
INVALID = {"no key", "unknown key", "forged key", "revoked key", "revoked token", "expired token"}
ANYONE = VISITORS | POSTERS | INVALID | {"feed token"}

ROUTES = {
    "GET /health/live": ANYONE,
    "GET /health/ready": ANYONE,
    # ingest
    "POST /v1/articles": PUBLISHERS,
    "GET /v1/articles": VISITORS,
    "GET /v1/articles/{article}": VISITORS,
    "DELETE /v1/articles/{article}": PUBLISHERS,
    "GET /v1/search": VISITORS,
    "POST /v1/feeds": EDITORS,
    "GET /v1/feeds": EDITORS,
    "GET /v1/feeds/names": VISITORS,
    "POST /v1/feeds/import": EDITORS,
    "POST /v1/feeds/opml": EDITORS,
    "GET /v1/feeds/opml": EDITORS,
    "GET /v1/feeds/starter": EDITORS,
    "POST /v1/feeds/starter": EDITORS,
    "POST /v1/feeds/poll": EDITORS,
    "POST /v1/feeds/{feed}/poll": EDITORS,
    "GET /v1/feeds/{feed}": EDITORS,
    "PATCH /v1/feeds/{feed}": EDITORS,
    "DELETE /v1/feeds/{feed}": EDITORS,
    # classifier
    "POST /v1/classify": EDITORS | PUBLISHERS,
    "GET /v1/categories": VISITORS,
    "PUT /v1/categories": EDITORS,
    "DELETE /v1/categories": EDITORS,
    "GET /v1/categories/model": EDITORS,
    "POST /v1/categories/model": EDITORS,
    "GET /v1/categories/articles": EDITORS,
    "GET /v1/categories/articles/{article}": EDITORS,
    "GET /v1/categories/corrections": EDITORS,
    "PUT /v1/categories/corrections/{article}": EDITORS,
    "DELETE /v1/categories/corrections/{article}": EDITORS,
    "GET /v1/stories": EDITORS,
    # popularity
    "POST /v1/posts": POSTERS,
    "GET /v1/posts/{post}": POSTERS | EDITORS,
    "DELETE /v1/posts/{post}": POSTERS | EDITORS,
    "GET /v1/popularity": POSTERS | EDITORS,
    "POST /v1/sources": EDITORS,
    "GET /v1/sources": EDITORS,
    "GET /v1/sources/{source}": EDITORS,
    "PATCH /v1/sources/{source}": EDITORS,
    "DELETE /v1/sources/{source}": EDITORS,
    # profile
    "PUT /v1/readers/{reader}/profile": THE_READER,
    "GET /v1/readers/{reader}/profile": THE_READER,
    "DELETE /v1/readers/{reader}/profile": THE_READER,
    "POST /v1/readers/{reader}/follows": THE_READER,
    "DELETE /v1/readers/{reader}/follows": THE_READER,
    "POST /v1/readers/{reader}/mutes": THE_READER,
    "DELETE /v1/readers/{reader}/mutes": THE_READER,
    "GET /v1/readers/{reader}/questionnaire": THE_READER,
    "POST /v1/readers/{reader}/ratings": THE_READER,
    "POST /v1/events": THE_READER,
    "GET /v1/readers/{reader}/data": THE_READER,
    "DELETE /v1/readers/{reader}/data": THE_READER,
    "POST /v1/guests": VISITORS,
    "POST /v1/readers/{reader}/tokens": BACKENDS,
    "DELETE /v1/readers/{reader}/tokens": THE_READER,
    "POST /v1/readers/{reader}/feed-token": THE_READER,
    "DELETE /v1/readers/{reader}/feed-token": THE_READER,
    "POST /v1/keys": ADMINS,
    "GET /v1/keys": ADMINS,
    "DELETE /v1/keys/{key}": ADMINS,
    "GET /v1/accounts/status": ANYONE,
    "POST /v1/accounts": ANYONE,
    "POST /v1/sessions": ANYONE,
    "GET /v1/sessions/current": SESSIONS,
    "DELETE /v1/sessions/current": TOKENS,
    "PUT /v1/sessions/current/password": SESSIONS,
    "GET /v1/accounts": ADMINS,
    "POST /v1/accounts/invitations": ADMINS,
    "GET /v1/accounts/invitations": ADMINS,
    "DELETE /v1/accounts/invitations/{invitation}": ADMINS,
    "PUT /v1/accounts/{username}": ADMINS,
    "PATCH /v1/accounts/{username}": ADMINS,
    "DELETE /v1/accounts/{username}": ADMINS,
    # hybrid
    "GET /v1/recommendations": THE_READER | EDITORS,
    "GET /v1/boxes": THE_READER | EDITORS,
    "GET /v1/placements": EDITORS,
    "GET /v1/placements/{name}": EDITORS,
    "PUT /v1/placements/{name}": EDITORS,
    "DELETE /v1/placements/{name}": EDITORS,
    "GET /v1/attribution": EDITORS,
    "GET /v1/rules": EDITORS,
    "POST /v1/rules": EDITORS,
    "DELETE /v1/rules/{rule}": EDITORS,
    "GET /v1/interests": THE_READER | EDITORS,
    "GET /v1/related": VISITORS,
    "GET /v1/trending": ANYONE,
    "GET /v1/models": EDITORS,
    "POST /v1/models": ADMINS,
    "DELETE /v1/models/{model}": ADMINS,
}

# For the routes that find the reader in their body, or that look at the caller only once the body is valid.
BODIES = {
    "POST /v1/events": {"events": [{"id": "1", "reader": "ada", "article": "a", "type": "read"}]},
    "PUT /v1/sessions/current/password": {"current_password": "not that", "password": "nor this one"},
}
