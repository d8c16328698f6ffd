"""The `broadsheet` command, and the launcher that runs the services and an embedded Solr."""
