"""Finds the articles that a post is about, by sending the post to Solr as a query."""
