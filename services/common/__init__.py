"""Infrastructure and wire models that the services share. No news logic lives here."""
