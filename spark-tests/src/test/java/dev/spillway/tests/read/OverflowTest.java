package dev.spillway.tests.read;

import static dev.spillway.tests.read.SqlTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sum that outgrows its column never shows as another number. */
class OverflowTest {
  private static final String NINES = "(1, 999999999)";
  private static final String WIDEN = "ALTER TABLE $t ALTER COLUMN v TYPE ";

  private static SqlTable sums(String type, String function) {
    return SqlTable.create(
        "(k INT, v " + type + ")",
        "'primary-key'='k', 'bucket'='1', 'write-only'='true', 'merge-engine'='aggregation',"
            + " 'fields.v.aggregate-function'='"
            + function
            + "'");
  }

  @Test
  void aWriteIsRefusedUntilTheColumnIsWidened() {
    SqlTable table = sums("DECIMAL(9, 0)", "sum");
    String rows = String.join(", ", Collections.nCopies(5, NINES));
    assertThatThrownBy(() -> table.insert(rows))
        .hasMessageContainingAll("'v'", "overflow", "DECIMAL(18, 0)");
    assertThat(table.latest()).isZero();

    table.sql(WIDEN + "DECIMAL(18, 0)");
    table.insert(rows);
    assertThat(text(table.sql("SELECT * FROM $t"))).containsExactly("1,4999999995");
  }

  @Test
  void paimonsOwnWriterIsRefusedUntilTheColumnIsWidened() {
    SqlTable table = sums("DECIMAL(9, 0)", "sum");
    table.insert(NINES, NINES);
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('parquet.writer.version'='v1')");
    String insert = "INSERT INTO $t VALUES " + String.join(", ", Collections.nCopies(5, NINES));

    for (String statement : new String[] {insert, "CALL sys.compact(table => '$t')"}) {
      assertThatThrownBy(() -> table.sql(statement))
          .hasMessageContainingAll("'v'", "wrap around", "DECIMAL(18, 0)");
    }
    table.sql(WIDEN + "DECIMAL(18, 0)", insert);

    assertThat(text(table.sql("SELECT * FROM $t"))).containsExactly("1,6999999993");
  }

  @Test
  void aCompactionIsRefusedUntilTheColumnIsWidened() {
    SqlTable table = sums("DECIMAL(9, 0)", "sum");
    table.insert(NINES + ", " + NINES, NINES, NINES, NINES);
    String compact = "CALL sys.compact(table => '$t')";
    assertThatThrownBy(() -> table.sql(compact)).hasMessageContainingAll("'v'", "overflow");

    table.sql(WIDEN + "DECIMAL(18, 0)", compact);
    assertThat(text(table.sql("SELECT * FROM $t"))).containsExactly("1,4999999995");
  }

  @ParameterizedTest
  @CsvSource({"9, true", "9, false", "12, true", "18, true"})
  void theScanAndTheFeedShowNull(int digits, boolean columnar) {
    SqlTable table = sums("DECIMAL(" + digits + ", 0)", "sum");
    table.spark.conf().set("spark.spillway.scan.enabled", columnar);
    String nines = "9".repeat(digits);
    String first = "(1, " + nines + ")";
    String twice = "(2, " + nines + "), (2, " + nines + ")";
    table.insert(twice, first, first, first, first, first);

    assertThat(text(table.sql("SELECT * FROM $t"))).containsExactlyInAnyOrder("1,null", "2,null");
    assertThat(text(table.sql("SELECT * FROM paimon_changes('$t', 1)")))
        .containsExactly(
            "2,null,insert,1",
            "1," + nines + ",insert,2",
            "1," + nines + ",update_preimage,3",
            "1,null,update_postimage,3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sum | INT | BIGINT | 2000000000 | 4000000000",
        "product | SMALLINT | INT | 300 | 90000",
        "sum | DECIMAL(3, 0) | DECIMAL(5, 0) | 999 | 1998"
      })
  void aWiderTypeStopsAStreamOnlyIfATotalMayHaveOverflowed(
      String function, String type, String wider, String large, String total) throws Exception {
    SqlTable overflowed = sums(type, function);
    Subscriber stopped = widenUnderAStream(overflowed, large, wider);
    assertThatThrownBy(stopped::drain).hasMessageContainingAll("column 'v'", "overflow", wider);
    assertThat(onRead(overflowed).drain()).containsExactly("+I,1," + total);

    SqlTable small = sums(type, function);
    Subscriber goesOn = widenUnderAStream(small, "2", wider);
    small.insert("(2, 1)");
    assertThat(goesOn.drain()).containsExactly("+I,2,1");
  }

  private static Subscriber widenUnderAStream(SqlTable table, String value, String wider)
      throws Exception {
    table.insert("(1, " + value + ")", "(1, " + value + ")");
    Subscriber subscriber = onRead(table);
    assertThat(subscriber.drain()).hasSize(1);
    table.sql(WIDEN + wider);
    return subscriber;
  }

  private static Subscriber onRead(SqlTable table) {
    return Subscriber.of(table, "changelog-producer", "on-read");
  }
}
