<?xml version="1.0" encoding="UTF-8"?>
<Configuration>
  <Appenders>
    <Console name="console">
      <PatternLayout pattern="%d{ISO8601} %p %c{1} %maxLen{%m}{2000}%n%ex{12}"/>
    </Console>
  </Appenders>
  <Loggers>
    <!-- It warns ten times at every commit, about closing its own counters twice. -->
    <Logger name="io.opentelemetry" level="error"/>
    <Root level="warn">
      <AppenderRef ref="console"/>
    </Root>
  </Loggers>
</Configuration>
