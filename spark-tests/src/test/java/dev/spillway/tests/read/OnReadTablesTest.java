package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.ON_READ;
import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.ChangeReadException;
import dev.spillway.spark.SpillwayCatalog;
import dev.spillway.tests.TestSpark;
import java.util.List;
import org.apache.paimon.spark.SparkGenericCatalog;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Creating and altering on-read tables, and the tables that are refused. */
class OnReadTablesTest {
  private static final String KEY = "'primary-key'='k', 'bucket'='1', ";

  private static void assertOnRead(SqlTable table) {
    assertThat(table.paimon().options()).containsEntry("changelog-producer.on-read", "true");
    assertThat(table.paimon().options().getOrDefault("changelog-producer", "none"))
        .isEqualTo("none");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE $t (k INT, v INT) TBLPROPERTIES ("
            + KEY
            + "'Changelog-Producer'=' On-Read ')",
        "CREATE TABLE $t (k INT, v INT) USING paimon OPTIONS (" + KEY + ON_READ + ")",
        "CREATE TABLE $t TBLPROPERTIES (" + KEY + ON_READ + ") AS SELECT 1 AS k, 1 AS v",
        "CREATE OR REPLACE TABLE $t (k INT, v INT) TBLPROPERTIES (" + KEY + ON_READ + ")",
        "CREATE OR REPLACE TABLE $t TBLPROPERTIES (" + KEY + ON_READ + ") AS SELECT 1 AS k, 1 AS v"
      })
  void everyWayToCreateATableStoresTheFlag(String statement) {
    SqlTable table = new SqlTable(TestSpark.spillway());
    table.sql(statement);
    assertOnRead(table);
  }

  @Test
  void saveAsTableTakesItAsAnOption() {
    SqlTable table = new SqlTable(TestSpark.spillway());
    table
        .sql("SELECT 1 AS k, 1 AS v")
        .write()
        .format("paimon")
        .option("primary-key", "k")
        .option("changelog-producer", "on-read")
        .saveAsTable(table.name);
    assertOnRead(table);
  }

  @Test
  void alterTurnsItOnAndOff() {
    SqlTable table = SqlTable.keyValue("'changelog-producer'='input'");
    for (String off :
        List.of(
            "SET TBLPROPERTIES ('changelog-producer'='none')",
            "UNSET TBLPROPERTIES ('changelog-producer')")) {
      table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + ON_READ + ")");
      assertOnRead(table);
      table.sql("ALTER TABLE $t " + off);
      assertThat(Subscriber.isSpillway(table.readStream().table(table.name))).isFalse();
    }
  }

  @Test
  void stockPaimonStillWritesAndReadsTheTable() throws Exception {
    SqlTable table = SqlTable.keyValue(ON_READ);
    SparkSession stock = TestSpark.stock();
    stock.sql("INSERT INTO " + table.name + " VALUES (1, 4)");
    stock.sql("UPDATE " + table.name + " SET v = 5");
    assertThat(text(stock.table(table.name))).containsExactly("1,5");
    assertThat(Subscriber.of(table, "scan.snapshot-id", "2").drain())
        .containsExactly("-U,1,4", "+U,1,5");
    assertThat(text(table.spark.read().option("changelog-producer", "on-read").table(table.name)))
        .containsExactly("1,5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'bucket'='-1' | no primary key",
        "'primary-key'='p,k', 'query-auth.enabled'='true' | 'query-auth.enabled'",
        "'primary-key'='p,k', 'scan.ignore-lost-files'='true' | 'scan.ignore-lost-files'",
        "'primary-key'='p,k', 'scan.ignore-corrupt-files'='true' | 'scan.ignore-corrupt-files'",
        "'primary-key'='p,k', 'table-read.sequence-number.enabled'='true' | sequence number",
        "'primary-key'='p,k', 'changelog-producer'='lookup' | cannot be combined"
      })
  void aTableThatCannotKeepTheContractIsRefusedAtEveryDoor(String properties, String message) {
    SqlTable table = new SqlTable(TestSpark.spillway());
    String create =
        "CREATE TABLE $t (p INT, k INT, v INT) PARTITIONED BY (p) TBLPROPERTIES (" + properties;
    String flag = "'changelog-producer.on-read'='true')";
    assertThatThrownBy(() -> table.sql(create + ", " + flag)).hasMessageContaining(message);

    table.sql(create + ")");
    assertThatThrownBy(() -> table.sql("ALTER TABLE $t SET TBLPROPERTIES (" + flag))
        .hasMessageContaining(message);
    assertThatThrownBy(
            () -> table.changelog().option("changelog-producer", "on-read").table(table.name))
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "pk-clustering-override, true",
    "chain-table.enabled, true",
    "scan.fallback-branch, other",
    "scan.primary-branch, other",
    "blob-field, v",
    "vector-field, v",
    "changelog-producer, lookup",
    "changelog-producer.row-deduplicate-ignore-fields, v",
    "changelog-producer.ignore-update-before, true",
    "changelog-producer.ignore-delete, true",
    "changelog-on-read.cache, 1",
    "changelog-on-read.lookup-state.max-size, many"
  })
  void anOnReadTableRefusesAnOptionThatWouldBreakIt(String option, String value) {
    SqlTable table = SqlTable.keyValue(ON_READ);
    assertThatThrownBy(
            () -> table.sql("ALTER TABLE $t SET TBLPROPERTIES ('" + option + "'='" + value + "')"))
        .isInstanceOf(ChangeReadException.class)
        .hasMessageContaining("'" + option + "'");
  }

  @ParameterizedTest
  @CsvSource({"changelog-producer, on-read", "changelog-producer.on-read, true"})
  void aCatalogsDefaultAppliesToTheTablesThatCanHaveIt(String option, String value) {
    SparkSession spark = TestSpark.spillway();
    spark.conf().set("spark.sql.catalog.paimon.table-default." + option, value);
    SqlTable keyed = new SqlTable(spark);
    keyed.sql("CREATE TABLE $t TBLPROPERTIES ('primary-key'='k', 'bucket'='1') AS SELECT 1 AS k");
    assertOnRead(keyed);
    SqlTable like = new SqlTable(spark);
    like.sql("CREATE TABLE $t LIKE " + SqlTable.keyValue("'write-only'='true'").name);
    assertOnRead(like);

    for (String properties :
        List.of(
            "'bucket'='-1'",
            KEY + "'changelog-producer'='lookup'",
            KEY + "'changelog-producer'='none'",
            KEY + "'changelog-producer.ignore-delete'='true'")) {
      SqlTable other = new SqlTable(spark);
      other.sql("CREATE TABLE $t (k INT, v INT) TBLPROPERTIES (" + properties + ")");
      assertThat(Subscriber.isSpillway(other.readStream().table(other.name)))
          .as(properties)
          .isFalse();
    }
  }

  @Test
  void createSeesTheCatalogsOtherDefaults() {
    SqlTable table = new SqlTable(TestSpark.spillway());
    table.spark.conf().set("spark.sql.catalog.paimon.table-default.scan.ignore-lost-files", "true");
    assertThatThrownBy(
            () -> table.sql("CREATE TABLE $t (k INT, v INT) TBLPROPERTIES (" + KEY + ON_READ + ")"))
        .hasMessageContaining("'scan.ignore-lost-files'");
  }

  @Test
  void aSessionsSettingAppliesToTheTablesThatCanHaveIt() throws Exception {
    SqlTable table = SqlTable.keyValue("'write-only'='true'");
    table.sql("SET `spark.paimon.changelog-producer`=on-read");
    table.insert("(1, 4)", "(1, 5)");
    assertThat(text(table.sql("SELECT * FROM $t"))).containsExactly("1,5");
    assertThat(Subscriber.of(table, "scan.snapshot-id", "2").drain())
        .containsExactly("-U,1,4", "+U,1,5");

    for (String properties : List.of("'bucket'='-1'", KEY + "'changelog-producer'='lookup'")) {
      SqlTable other = new SqlTable(table.spark);
      other.sql(
          "CREATE TABLE $t (k INT, v INT) TBLPROPERTIES (" + properties + ")",
          "ALTER TABLE $t SET TBLPROPERTIES ('snapshot.time-retained'='2 h')");
      assertThat(Subscriber.isSpillway(other.changelog().load(other.path()))).isFalse();
    }
    table.sql("RESET `spark.paimon.changelog-producer`");
    assertThat(Subscriber.isSpillway(table.readStream().table(table.name))).isFalse();
  }

  @Test
  void aMisspelledPropertyIsRefused() {
    assertThatThrownBy(() -> SqlTable.keyValue("'changelog-producer.on_read'='true'"))
        .hasMessageContaining("Use 'changelog-producer.on-read'");
    assertThatThrownBy(() -> SqlTable.keyValue("'changelog-producer'='on_read'"))
        .hasMessageContaining("It accepts 'on-read'");
  }

  @Test
  void aColumnMayNotHideTheChangeColumns() {
    SqlTable table = SqlTable.create("(k INT, RowKind INT)", KEY + ON_READ);
    assertThatThrownBy(() -> table.changelog().table(table.name))
        .hasMessageContaining("Rename the column");
  }

  @ParameterizedTest
  @ValueSource(strings = {"generic", "subclass"})
  void otherCatalogsWorkWithTheExtensionsInTheOtherOrder(String catalog) throws Exception {
    SqlTable table =
        new SqlTable(
            TestSpark.withExtensions(TestSpark.SPILLWAY_EXTENSION, TestSpark.PAIMON_EXTENSION)
                .newSession());
    if (catalog.equals("generic")) {
      table
          .spark
          .conf()
          .set("spark.sql.catalog.spark_catalog", SparkGenericCatalog.class.getName());
      table.spark.conf().set("spark.sql.defaultCatalog", "spark_catalog");
    } else {
      table.spark.conf().set("spark.sql.catalog.paimon", SpillwayCatalog.class.getName());
    }
    table.sql("CREATE TABLE $t (k INT, v INT) USING paimon TBLPROPERTIES (" + KEY + ON_READ + ")");
    table.insert("(1, 4)", "(1, 5)");

    assertThat(
            new Subscriber(() -> table.changelog().option("scan.snapshot-id", 2).table(table.name))
                .drain())
        .containsExactly("-U,1,4", "+U,1,5");
    assertThat(table.sql("SELECT * FROM paimon_changes('$t', 1)").count()).isEqualTo(3);
    table.sql("DROP TABLE $t");
  }
}
