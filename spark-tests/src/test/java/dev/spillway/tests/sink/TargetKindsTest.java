package dev.spillway.tests.sink;

import static dev.spillway.tests.sink.Shop.BY_ID;
import static dev.spillway.tests.sink.Shop.ORDER;
import static dev.spillway.tests.sink.Shop.SUMMING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Targets do what their user means, whatever their options, and when a source's columns change. */
class TargetKindsTest {
  private Lake lake;
  private Shop shop;

  @BeforeEach
  void open(@TempDir Path directory) {
    lake = new Lake(directory);
    shop = new Shop(lake);
  }

  @AfterEach
  void stop() throws Exception {
    for (StreamingQuery query : lake.spark.streams().active()) {
      query.stop();
    }
  }

  @Test
  void aCopiedSequenceFieldIsRefusedAndTheRemedyWorks() throws Exception {
    shop = new Shop(lake, BY_ID + "; sequence.field=amount");
    String replica = like(shop.orders);
    assertThatThrownBy(() -> lake.pipe(shop.feed(), replica))
        .hasMessageContaining("sequence.field");

    lake.sql("ALTER TABLE " + replica + " UNSET TBLPROPERTIES ('sequence.field')");
    lake.pipe(shop.feed(), replica);
    shop.sql("INSERT OVERWRITE %s VALUES (1, 10, 5)");
    lake.pipe(shop.feed(), replica);
    assertThat(lake.rows(replica)).containsExactly("[1, 10, 5]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNullStaysNullBesideACopiedDefault(boolean columnar) throws Exception {
    shop.sql(
        "INSERT INTO %s VALUES (4, NULL, 1)", "ALTER TABLE %s ALTER COLUMN customer SET DEFAULT 7");
    String replica = like(shop.orders);
    lake.spark.conf().set("spark.spillway.write.enabled", columnar);
    lake.pipe(shop.feed(), replica);
    assertThat(lake.rows(replica)).contains("[4, null, 1]").isEqualTo(lake.rows(shop.orders));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "; fields.name.aggregate-function=last_non_null_value"})
  void aNameBesideSumsOutlastsADelete(String function) throws Exception {
    String sums =
        lake.create(
            "(customer INT, name STRING, amount BIGINT)",
            "primary-key=customer; " + SUMMING + function);
    Dataset<Row> named =
        shop.feed()
            .selectExpr("customer", "concat('c', customer) AS name", "amount", "_change_type");
    lake.pipe(named, sums);
    shop.sql("DELETE FROM %s WHERE id = 2");
    lake.pipe(named, sums);
    assertThat(lake.rows(sums)).containsExactly("[10, 'c10', 100]", "[20, 'c20', 70]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "merge-engine=partial-update; partial-update.remove-record-on-delete=true",
        "merge-engine=partial-update; fields.v.sequence-group=id,customer; partial-update.remove-record-on-sequence-group=v",
        "ignore-update-before=true"
      })
  void aRowThatLeavesItsKeyOrTheFilterGoes(String options) throws Exception {
    String table =
        lake.create(
            "(id INT, customer INT, amount BIGINT, v BIGINT)",
            "primary-key=amount; bucket=1; " + options);
    Dataset<Row> some = shop.feed().where("customer < 30").selectExpr("*", "_commit_version AS v");
    lake.pipe(some, table);
    shop.sql("INSERT INTO %s VALUES (1, 10, 101), (2, 11, 50), (3, 30, 70)");
    lake.pipe(some, table);
    assertThat(lake.query("SELECT id, customer, amount FROM " + table))
        .containsExactly("[1, 10, 101]", "[2, 11, 50]");
  }

  @Test
  void aPartialUpdateStopsAtANullThatItCannotStore() throws Exception {
    String table =
        lake.create(
            ORDER,
            BY_ID + "; merge-engine=partial-update; partial-update.remove-record-on-delete=true");
    lake.pipe(shop.feed(), table);
    shop.sql("DELETE FROM %s WHERE id = 2");
    lake.pipe(shop.feed(), table);
    shop.sql("INSERT INTO %s VALUES (2, NULL, 1)");
    lake.pipe(shop.feed(), table);
    assertThat(lake.rows(table)).isEqualTo(lake.rows(shop.orders));
    shop.sql("UPDATE %s SET customer = NULL WHERE id = 1");
    assertThatThrownBy(() -> lake.pipe(shop.feed(), table)).hasStackTraceContaining("'customer'");
  }

  @Test
  void aNewOrRenamedColumnMissesNoValue() throws Exception {
    String replica = shop.replica();
    StreamingQuery running =
        lake.writer(shop.feed(), replica).option("write.merge-schema", true).toTable(replica);
    running.processAllAvailable();
    shop.sql("ALTER TABLE %s ADD COLUMN note STRING", "INSERT INTO %s VALUES (4, 40, 1, 'kept')");
    assertThatThrownBy(running::processAllAvailable).hasMessageContaining("'note'");
    shop.run(shop.feed(), replica, "", "write.merge-schema=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));

    shop.sql("ALTER TABLE %s RENAME COLUMN note TO remark", "DELETE FROM %s WHERE id = 1");
    assertThatThrownBy(() -> shop.run(shop.feed(), replica, "", "write.merge-schema=true"))
        .hasMessageContainingAll("renamed", "'note'", "'remark'");
    lake.sql("ALTER TABLE " + replica + " RENAME COLUMN note TO remark");
    shop.run(shop.feed(), replica, "", "write.merge-schema=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));

    shop.sql(
        "ALTER TABLE %s DROP COLUMN remark",
        "ALTER TABLE %s ADD COLUMN remark STRING", "DELETE FROM %s WHERE id = 2");
    assertThatThrownBy(() -> shop.run(shop.feed(), replica, ""))
        .hasMessageContainingAll("'remark'", "resync");
    shop.run(shop.feed(), replica, "", "resync=true");
    assertThat(lake.rows(replica)).isEqualTo(lake.rows(shop.orders));
  }

  private String like(String source) {
    String name = TestSpark.uniqueName("like");
    lake.sql("CREATE TABLE " + name + " LIKE " + source);
    return name;
  }
}
