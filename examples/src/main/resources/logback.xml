<configuration>
  <!-- Standard output carries only the line that scripts wait for. -->
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0} %msg %mdc%n</pattern>
    </encoder>
  </appender>
  <root level="${heddle.log.level:-INFO}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
