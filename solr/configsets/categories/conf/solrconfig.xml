<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>10.3</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <!-- The indexer makes each batch visible itself; these commits only keep the log short. -->
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>

  <!-- No result cache: queries hardly ever repeat. -->
  <query>
    <filterCache size="64" autowarmCount="0"/>
    <!-- Solr sets up payload() on first use, and answers 500 if two queries do that at once. -->
    <listener event="firstSearcher" class="solr.QuerySenderListener">
      <arr name="queries">
        <lst><str name="q">{!func}payload(weights,any)</str></lst>
      </arr>
    </listener>
  </query>

  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="echoParams">none</str>
    </lst>
    <lst name="appends">
      <!-- Leaves out the indexer's bookmark. -->
      <str name="fq">-position:[* TO *]</str>
    </lst>
  </requestHandler>
</config>
