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

  <!-- GET /v1/search. The service escapes the words, and names the fields of the language in use. -->
  <requestHandler name="/search" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="echoParams">none</str>
      <str name="q.alt">*:*</str>
      <str name="q.op">AND</str>
      <str name="uf">-*</str>
      <str name="sow">true</str>
      <str name="tie">0.1</str>
      <str name="fl">id,score</str>
      <str name="facet">true</str>
      <str name="facet.mincount">1</str>
      <str name="facet.limit">20</str>
      <str name="json.nl">arrarr</str>
      <str name="hl">true</str>
      <str name="hl.encoder">html</str>
      <str name="hl.tag.pre">&lt;mark></str>
      <str name="hl.tag.post">&lt;/mark></str>
      <str name="hl.snippets">2</str>
      <str name="hl.fragsize">160</str>
      <!-- SolrCloud's copies forget overwritten documents at different times, so their scores differ a little.
           Asking the leader, from any node, keeps one search's pages in one order. -->
      <str name="shortCircuit">false</str>
      <str name="shards.preference">replica.leader:true</str>
    </lst>
    <lst name="appends">
      <str name="fq">-position:[* TO *]</str>
    </lst>
  </requestHandler>

  <!-- A post as a query. With no operators and no macros, whatever it says is only words. -->
  <requestHandler name="/match" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="defType">simple</str>
      <str name="q.operators"/>
      <str name="expandMacros">false</str>
      <str name="fl">id,score</str>
      <int name="rows">10</int>
      <!-- Lets Lucene skip articles that cannot reach the top ten. -->
      <int name="minExactCount">10</int>
      <str name="indent">false</str>
      <str name="echoParams">none</str>
    </lst>
    <arr name="components">
      <str>query</str>
    </arr>
  </requestHandler>
</config>
