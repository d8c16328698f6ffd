"""The Solr client, and the indexer that keeps a core in step with SQL."""
