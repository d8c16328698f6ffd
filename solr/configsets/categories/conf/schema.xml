<?xml version="1.0" encoding="UTF-8"?>
<schema name="categories" version="1.7">
  <uniqueKey>id</uniqueKey>
  <field name="id" type="string" required="true"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>
  <field name="published_at" type="date"/>
  <!-- One "Life Style|0.5" for each category. -->
  <field name="weights" type="weighted" multiValued="true"/>
  <!-- The strongest, in lower case. A search of the articles core filters by it with a join. -->
  <field name="top_category" type="string" stored="false" docValues="false"/>

  <!-- The indexer's bookmark: which database this index is of, and how far it has got. -->
  <field name="origin" type="long" indexed="false"/>
  <field name="edition" type="string" indexed="false"/>
  <field name="position" type="long"/>

  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <fieldType name="date" class="solr.DatePointField"/>
  <fieldType name="weighted" class="solr.TextField">
    <analyzer>
      <tokenizer name="keyword"/>
      <filter name="delimitedPayload" encoder="float"/>
    </analyzer>
  </fieldType>
</schema>
