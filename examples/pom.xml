<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.spillway</groupId>
    <artifactId>spillway-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>spillway-examples</artifactId>
  <description>The demo and example jobs.</description>

  <dependencies>
    <dependency>
      <groupId>dev.spillway</groupId>
      <artifactId>spillway-spark-4.0_2.13</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>io.trino.tpch</groupId>
      <artifactId>tpch</artifactId>
      <version>1.2</version>
      <!-- Spark brings Guava. -->
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Used by demo.sh. -->
    <profile>
      <id>demo</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>compile</includeScope>
                  <outputFile>${project.build.directory}/classpath</outputFile>
                  <regenerateFile>true</regenerateFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
