"""The Solr that `broadsheet serve` installs and runs when it is given no other."""
