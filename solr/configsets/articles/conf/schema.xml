<?xml version="1.0" encoding="UTF-8"?>
<schema name="articles" version="1.7">
  <uniqueKey>id</uniqueKey>
  <field name="id" type="string" required="true"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>
  <field name="published_at" type="date"/>
  <field name="arrived_at" type="date" stored="false"/>
  <field name="embargo_until" type="date" stored="false"/>
  <field name="expires_at" type="date" stored="false"/>
  <field name="source" type="string" stored="false"/>
  <field name="section" type="string" stored="false"/>
  <field name="author" type="string" stored="false"/>
  <field name="language" type="string" stored="false"/>
  <field name="tags" type="string" stored="false" multiValued="true"/>
  <field name="feeds" type="string" stored="false" multiValued="true"/>
  <field name="restricted" type="boolean" stored="false"/>

  <!-- The indexer's bookmark: which database this index is of, and how far it has got. -->
  <field name="origin" type="long" indexed="false"/>
  <field name="edition" type="string" indexed="false"/>
  <field name="position" type="long"/>

  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <fieldType name="date" class="solr.DatePointField"/>
  <fieldType name="boolean" class="solr.BoolField"/>

  <!-- BROADSHEET_LANGUAGE picks one of these: words go into title_en and text_en, or title_de and text_de, and so on.
       Each cuts Chinese, Japanese and Korean into overlapping pairs, so every script is searchable in all of them. -->
  <dynamicField name="*_any" type="words_any" multiValued="true"/>
  <fieldType name="words_any" class="solr.TextField" positionIncrementGap="100">
    <analyzer type="index">
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram" outputUnigrams="true"/>
      <filter name="asciiFolding"/>
    </analyzer>
    <analyzer type="query">
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="asciiFolding"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_en" type="words_en" multiValued="true"/>
  <fieldType name="words_en" class="solr.TextField" positionIncrementGap="100">
    <analyzer type="index">
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram" outputUnigrams="true"/>
      <filter name="englishPossessive"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/english_stop.txt"/>
      <filter name="asciiFolding"/>
      <filter name="porterStem"/>
    </analyzer>
    <analyzer type="query">
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="englishPossessive"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/english_stop.txt"/>
      <filter name="asciiFolding"/>
      <filter name="porterStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_ar" type="words_ar" multiValued="true"/>
  <fieldType name="words_ar" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" words="org/apache/lucene/analysis/ar/stopwords.txt"/>
      <filter name="arabicNormalization"/>
      <filter name="arabicStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_da" type="words_da" multiValued="true"/>
  <fieldType name="words_da" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/danish_stop.txt"/>
      <filter name="snowballPorter" language="Danish"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_de" type="words_de" multiValued="true"/>
  <fieldType name="words_de" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/german_stop.txt"/>
      <filter name="germanNormalization"/>
      <filter name="asciiFolding"/>
      <filter name="germanLightStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_es" type="words_es" multiValued="true"/>
  <fieldType name="words_es" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/spanish_stop.txt"/>
      <filter name="asciiFolding"/>
      <filter name="spanishLightStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_fi" type="words_fi" multiValued="true"/>
  <fieldType name="words_fi" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/finnish_stop.txt"/>
      <filter name="snowballPorter" language="Finnish"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_fr" type="words_fr" multiValued="true"/>
  <fieldType name="words_fr" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="elision"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/french_stop.txt"/>
      <filter name="asciiFolding"/>
      <filter name="frenchLightStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_it" type="words_it" multiValued="true"/>
  <fieldType name="words_it" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="patternReplace" pattern="^\p{L}{1,5}['’]" replacement=""/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/italian_stop.txt"/>
      <filter name="asciiFolding"/>
      <filter name="italianLightStem"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_nl" type="words_nl" multiValued="true"/>
  <fieldType name="words_nl" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/dutch_stop.txt"/>
      <filter name="snowballPorter" language="Dutch"/>
      <filter name="asciiFolding"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_no" type="words_no" multiValued="true"/>
  <fieldType name="words_no" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/norwegian_stop.txt"/>
      <filter name="snowballPorter" language="Norwegian"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_pt" type="words_pt" multiValued="true"/>
  <fieldType name="words_pt" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/portuguese_stop.txt"/>
      <filter name="portugueseLightStem"/>
      <filter name="asciiFolding"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_ru" type="words_ru" multiValued="true"/>
  <fieldType name="words_ru" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/russian_stop.txt"/>
      <filter name="snowballPorter" language="Russian"/>
    </analyzer>
  </fieldType>
  <dynamicField name="*_sv" type="words_sv" multiValued="true"/>
  <fieldType name="words_sv" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram"/>
      <filter name="stop" format="snowball" words="org/apache/lucene/analysis/snowball/swedish_stop.txt"/>
      <filter name="snowballPorter" language="Swedish"/>
    </analyzer>
  </fieldType>
</schema>
