package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.Refusal.Reason;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes to stock Paimon, and how a user finds out. */
class FallbackTest {
  private static final String STRICT = "spark.spillway.write.strict";

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("fallback");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          BUCKET_MODE     | INT            | 'primary-key'='k', 'partition'='v', 'cross-partition-upsert.index-ttl'='1 d'
          BUCKET_MODE     | INT            | 'primary-key'='k', 'bucket'='-2'
          FILE_FORMAT     | INT            | 'file.format'='orc'
          FILE_FORMAT     | INT            | 'primary-key'='k', 'bucket'='1', 'file.format.per.level'='0:avro'
          TABLE_OPTION    | VARIANT        | 'variant.inferShreddingSchema'='true'
          INPUT_CHANGELOG | INT            | 'primary-key'='k', 'bucket'='1', 'changelog-producer'='input', 'changelog-file.format'='avro'
          FILE_INDEX      | INT            | 'file-index.plugin.size'='1'
          ROW_TRACKING    | INT            | 'row-tracking.enabled'='true', 'data-evolution.enabled'='true'
          CLUSTERING      | INT            | 'bucket'='1', 'bucket-key'='k', 'bucket-append-ordered'='false', 'clustering.columns'='k', 'clustering.incremental'='true'
          PARQUET_OPTION  | INT            | 'parquet.bloom.filter.enabled'='true'
          TABLE_OPTION    | INT            | 'primary-key'='k', 'bucket'='1', 'local-merge-buffer-size'='1mb'
          """)
  void eachReasonIsExplainedRefusedInStrictModeAndWrittenByStock(
      Reason reason, String type, String options) {
    create("(k INT, v " + type + ") TBLPROPERTIES (" + options + ")");
    assertFallsBack(reason, "INSERT INTO " + table + " VALUES (1, null)");
  }

  @Test
  void allReasonsAreExplainedAndTheirRemediesWork() {
    create(
        """
        (k INT, v INT) TBLPROPERTIES ('file.format'='orc', 'clustering.columns'='k',
        'bucket'='1', 'bucket-key'='k', 'bucket-append-ordered'='false', 'clustering.incremental'='true',
        'parquet.writer.version'='v2')
        """);
    String insert = "INSERT INTO " + table + " VALUES (1, 1)";
    assertThat(WritePlans.explain(session, insert))
        .contains("FILE_FORMAT", "CLUSTERING", "PARQUET_OPTION")
        .contains("'file.format' to 'parquet'", "Unset 'clustering.incremental'")
        .contains("Unset 'parquet.writer.version'");
    session.sql(insert);

    session.sql("ALTER TABLE " + table + " SET TBLPROPERTIES ('file.format'='parquet')");
    session.sql(
        "ALTER TABLE %s UNSET TBLPROPERTIES ('clustering.incremental', 'parquet.writer.version')"
            .formatted(table));
    session.conf().set(STRICT, true);
    session.sql(insert);
    assertThat(Twins.rows(session, "SELECT * FROM " + table)).containsExactly("[1, 1]", "[1, 1]");
  }

  @Test
  void aSessionsOptionsCountToo() {
    create("(k INT, v TIMESTAMP)");
    session.conf().set("spark.paimon.legacy-timestamp-mapping.enabled", true);
    assertFallsBack(Reason.LEGACY_TIMESTAMPS, "INSERT INTO " + table + " VALUES (1, now())");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void overwritesFallBackUnderEitherWrite(boolean v2) {
    create("(k INT, v INT) PARTITIONED BY (v) TBLPROPERTIES ('file.format'='avro')");
    session.conf().set(Twins.USE_V2_WRITE, v2);
    session.conf().set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    assertFallsBack(
        Reason.FILE_FORMAT, "INSERT OVERWRITE " + table + " SELECT 1, max(id) FROM range(3)");
  }

  @Test
  void strictModeCoversCreateAsSelect() {
    session.conf().set(STRICT, true);
    String create = "CREATE TABLE " + table + " TBLPROPERTIES ('file.format'='orc') AS SELECT 1 k";
    assertThatThrownBy(() -> session.sql(create)).hasMessageContaining("FILE_FORMAT");
    assertThat(session.catalog().tableExists(table)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          FILE_FORMAT   | REPLACE           | 'file.format'='orc' | 2               | spark.app.note=x
          BUCKET_MODE   | CREATE OR REPLACE | 'primary-key'='k', 'bucket'='-2' | 2               | spark.app.note=x
          FILE_FORMAT   | REPLACE           | 'bucket'='-1'       | 2               | spark.paimon.file.format=orc
          true or false | REPLACE           | 'bucket'='-1'       | 2               | spark.spillway.write.strict=yes
          """)
  void aRefusedReplacementKeepsTheOldRows(
      String error, String verb, String options, String value, String setting) {
    create("AS SELECT 1 k");
    session.conf().set(STRICT, true);
    session.sql("SET " + setting);
    String replace =
        "%s TABLE %s TBLPROPERTIES (%s) AS SELECT %s k".formatted(verb, table, options, value);
    assertThatThrownBy(() -> session.sql(replace)).hasMessageContaining(error);
    assertThat(Twins.rows(TestSpark.stock(), "SELECT * FROM " + table)).containsExactly("[1]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CREATE", "CREATE OR REPLACE"})
  void explainNamesTheWriterOfATableThatDoesNotExistYet(String verb) {
    String statement = verb + " TABLE " + table + " %s AS SELECT %s k";
    assertThat(WritePlans.explain(session, statement.formatted("", "1")))
        .contains("== Physical Plan ==")
        .endsWith("\n== Writer ==\nSpillwayWrite default." + table + "\n");
    assertThat(
            WritePlans.explain(
                session,
                "FORMATTED " + statement.formatted("TBLPROPERTIES ('file.format'='orc')", "1")))
        .contains("StockPaimonWrite default." + table + " (FILE_FORMAT");
    assertThat(
            session.sql("EXPLAIN " + statement.formatted("", "missing")).collectAsList().toString())
        .contains("missing")
        .doesNotContain("== Writer ==");
    session.conf().set("spark.spillway.write.enabled", false);
    assertThat(WritePlans.explain(session, statement.formatted("", "1")))
        .doesNotContain("== Writer ==");
    assertThat(session.catalog().tableExists(table)).isFalse();
  }

  @Test
  void aReplacementThatHasBegunIsFinishedByStock() {
    create("AS SELECT 1 k");
    session.conf().set(STRICT, true);
    session.conf().set("spark.paimon.paimon.default." + table + ".parquet.writer.version", "v1");
    session.sql("REPLACE TABLE " + table + " AS SELECT 2 k");
    assertThat(Twins.rows(session, "SELECT * FROM " + table)).containsExactly("[2]");
    assertStockFiles();
  }

  @Test
  void savingOverATableIsJudgedByThatTable() {
    create("(id BIGINT) TBLPROPERTIES ('primary-key'='id', 'bucket'='1')");
    session.conf().set(STRICT, true);
    session
        .range(1)
        .write()
        .format("paimon")
        .option("primary-key", "id")
        .mode("overwrite")
        .saveAsTable(table);
    assertThat(Twins.rows(session, "SELECT * FROM " + table)).containsExactly("[0]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1 k, 2.25 v", "1 k, 2.3 v, 3 extra"})
  void aPathWriteWithAnotherLayoutGoesToStock(String columns) {
    create("(k INT, v DECIMAL(2, 1))");
    String path = TestSpark.table(table).location().toString();
    var writer = session.sql("SELECT " + columns).write().format("paimon").mode("append");
    session.conf().set(STRICT, true);
    assertThatThrownBy(() -> writer.save(path)).hasMessageContaining(Reason.INPUT_COLUMNS.name());
    session.conf().set(STRICT, false);
    writer.save(path);

    assertThat(Twins.rows(session, "SELECT * FROM " + table)).containsExactly("[1, 2.3]");
    assertStockFiles();
  }

  @Test
  void harmlessOptionsDoNotFallBack() {
    create(
        """
        (k INT, v INT) COMMENT 'kept' TBLPROPERTIES ('primary-key'='k', 'bucket'='1',
        'team.contact'='data', 'sink.parallelism'='4', 'scan.mode'='latest', 'consumer-id'='c',
        'changelog-producer.on-read'='true', 'changelog-on-read.diff-compactions'='always',
        'row-tracking.enabled'='false', 'write.compaction-skip'='true', 'orc.compress'='zlib',
        'blob-as-descriptor'='true', 'scalar-index.search-mode'='full',
        'parquet.enable.dictionary#v'='false', 'fields.v.stats-mode'='none')
        """);
    assertThat(WritePlans.explain(session, "INSERT INTO " + table + " VALUES (1, 1)"))
        .contains("SpillwayWrite default." + table + ", append");
  }

  @Test
  void theDriverWarnsOnceOfAnInsertAndNotOfAnUpdate() {
    create("(k INT) TBLPROPERTIES ('file.format'='avro')");
    StringWriter log = new StringWriter();
    var appender = WriterAppender.newBuilder().setName("fallbacks").setTarget(log).build();
    var logger = (Logger) LogManager.getLogger("dev.spillway.spark.write.StockWrite");
    Level before = logger.getLevel();
    Configurator.setLevel(logger.getName(), Level.WARN);
    appender.start();
    logger.addAppender(appender);
    logger.setAdditive(false);
    try {
      session.sql("INSERT INTO " + table + " VALUES (1)");
      session.sql("UPDATE " + table + " SET k = 2");
    } finally {
      logger.removeAppender(appender);
      logger.setAdditive(true);
      Configurator.setLevel(logger.getName(), before);
    }
    assertThat(log.toString().lines())
        .singleElement(InstanceOfAssertFactories.STRING)
        .startsWith(
            "Stock Paimon writes to default." + table + " (FILE_FORMAT: the table has avro files)");
  }

  @Test
  void everyReasonHasARowInTheDocs() throws IOException {
    String docs = Files.readString(Path.of("..", "docs", "compatibility.md"));
    assertThat(Reason.values()).allMatch(reason -> docs.contains("| `" + reason + "` |"));
  }

  @Test
  void theSwitchIsReadForEachStatementInAnySpelling() {
    create("(k INT)");
    String insert = "INSERT INTO " + table + " VALUES (1)";
    session.conf().set("spark.spillway.Write.Enabled", " FALSE ");
    session.conf().set(STRICT, true);
    session.sql(insert);
    assertStockFiles();
    session.conf().unset("spark.spillway.Write.Enabled");
    assertThat(WritePlans.explain(session, insert)).contains("SpillwayWrite");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.spillway.write.enable, true, spark.spillway.write.enabled",
    "spark.spillway.write.strict, yes, true or false",
    "spark.spillway.write.ENABLED, false, both true and false"
  })
  void aBadSettingIsAnError(String key, String value, String help) {
    create("(k INT)");
    session.conf().set("spark.spillway.write.enabled", true);
    session.conf().set(key, value);
    assertThatThrownBy(() -> session.sql("INSERT INTO " + table + " VALUES (1)"))
        .hasMessageContainingAll(key.toLowerCase(Locale.ROOT), help);
  }

  private void assertFallsBack(Reason reason, String insert) {
    session.conf().set(STRICT, true);
    assertThat(WritePlans.explain(session, insert)).contains("StockPaimonWrite", reason.name());
    assertThatThrownBy(() -> session.sql(insert)).hasMessageContainingAll(reason.name(), STRICT);
    assertThat(TableFiles.snapshots(TestSpark.table(table))).isEmpty();

    session.conf().set(STRICT, false);
    session.sql(insert);
    assertThat(Twins.rows(session, "SELECT k FROM " + table)).containsExactly("[1]");
    assertStockFiles();
  }

  private void assertStockFiles() {
    var loaded = TestSpark.table(table);
    assertThat(TableFiles.live(loaded))
        .isNotEmpty()
        .noneMatch(file -> TableFiles.isSpillways(loaded, file));
  }

  private void create(String definition) {
    session.sql("CREATE TABLE " + table + " " + definition);
  }
}
