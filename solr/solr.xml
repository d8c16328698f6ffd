<?xml version="1.0" encoding="UTF-8"?>
<solr>
  <int name="maxBooleanClauses">1024</int>
  <metrics enabled="false"/>
</solr>
