<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.spillway</groupId>
    <artifactId>spillway-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>spillway-spark-4.0_2.13</artifactId>
  <description>The Spark extension, and the one jar that users install.</description>

  <dependencies>
    <dependency>
      <groupId>dev.spillway</groupId>
      <artifactId>spillway-arrow-spill</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.spillway</groupId>
      <artifactId>spillway-changelog-reader</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.spillway</groupId>
      <artifactId>spillway-arrow-spill</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Otherwise a rebuild shades the previous build's jar, stale classes included. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <createSourcesJar>true</createSourcesJar>
              <artifactSet>
                <includes>
                  <include>dev.spillway:*</include>
                </includes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                  </excludes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
