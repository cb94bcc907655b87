package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.AFTER_RENAME;
import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.probes.FaultyFileSystem;
import dev.spillway.tests.write.Twins;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The session's {@code txnAppId} and {@code txnVersion}, which also cover row-level statements. */
class TxnSettingsTest {
  private static final String APP_ID = "spark.spillway.write.txnAppId";
  private static final String VERSION = "spark.spillway.write.txnVersion";
  private static final String COLUMNS = "(k INT, v INT, p INT) PARTITIONED BY (p)";
  private static final String KEYED = "primary-key=k,p; bucket=1";
  private static final String ADD_TEN = "UPDATE $t SET v = v + 10 + CAST(rand() AS INT)";
  private static final String MERGE =
      """
      MERGE INTO $t t USING (SELECT * FROM VALUES (1), (4) AS v(k)) s ON t.k = s.k
      WHEN MATCHED THEN UPDATE SET v = t.v + 100
      WHEN NOT MATCHED THEN INSERT (k, v, p) VALUES (s.k, 0, 0)""";

  @TempDir private Path directory;
  private Lake lake;
  private String table;

  @BeforeEach
  void open() {
    lake = new Lake(directory);
  }

  @AfterEach
  void heal() {
    FaultyFileSystem.heal();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "false|" + KEYED,
        "false|" + KEYED + "; file.format=avro",
        "false|bucket=-1",
        "false|deletion-vectors.enabled=true",
        "true|bucket=-1",
        "true|deletion-vectors.enabled=true"
      })
  void eachStatementRunsOnce(boolean v2, String options) {
    fill(options);
    lake.spark.conf().set(Twins.USE_V2_WRITE, v2);
    List<String> statements =
        List.of(
            ADD_TEN,
            MERGE,
            "DELETE FROM $t WHERE v = 12",
            "DELETE FROM $t WHERE p = 1",
            "DELETE FROM $t WHERE k = 5",
            "INSERT INTO $t VALUES (2, 12, 0), (5, 5, 1)");
    for (int version = 0; version < statements.size(); version++) {
      run(lake, version, statements.get(version));
      run(lake, version, statements.get(version));
    }
    int snapshots = lake.snapshots(table).size();
    Lake retry = new Lake(directory);
    retry.spark.conf().set(Twins.USE_V2_WRITE, v2);
    for (int version = 0; version < statements.size(); version++) {
      run(retry, version, statements.get(version));
    }

    assertThat(lake.snapshots(table)).hasSize(snapshots);
    assertThat(lake.query("SELECT k, v FROM " + table))
        .containsExactly("[1, 111]", "[2, 12]", "[4, 0]", "[5, 5]");
  }

  @Test
  void aStatementThatChangesNothingUsesUpItsVersion() {
    fill("bucket=-1");
    run(lake, 1, "DELETE FROM $t WHERE k = 9");
    lake.query("INSERT INTO " + table + " VALUES (9, 9, 0)");
    run(lake, 1, "DELETE FROM $t WHERE k = 9");

    assertThat(lake.rows(table)).contains("[9, 9, 0]");
  }

  @Test
  void aVersionThatStaysSetRefusesAnotherStatement() {
    fill(KEYED);
    lake.sql("CREATE TEMP VIEW source AS SELECT 7 k, 7 v, 0 p");
    run(lake, 1, "INSERT INTO $t SELECT * FROM source");
    lake.sql("CREATE OR REPLACE TEMP VIEW source AS SELECT 8 k, 8 v, 0 p");
    for (String other : List.of("INSERT INTO $t SELECT * FROM source", ADD_TEN, MERGE)) {
      assertThatThrownBy(() -> run(lake, 1, other)).hasMessageContaining("Raise '" + VERSION);
    }
    run(lake, 2, ADD_TEN);
    lake.sql("RESET " + VERSION);
    assertThatThrownBy(() -> lake.sql(ADD_TEN.replace("$t", table)))
        .hasMessageContaining("'" + VERSION + "' is missing");

    assertThat(lake.query("SELECT v FROM " + table))
        .containsExactly("[11]", "[12]", "[13]", "[17]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED + "; deletion-vectors.enabled=true", "bucket=-1"})
  void aKillOrARacingAttemptRepeatsNothing(String options) {
    fill(options + "; commit.max-retries=2");
    try (Kill kill = Kill.at(new Kill.Point(AFTER_RENAME, Kill.SNAPSHOT))) {
      assertThatThrownBy(() -> run(lake, 1, ADD_TEN)).hasStackTraceContaining("killed");
      assertThat(kill.happened()).isTrue();
    }
    run(lake, 1, ADD_TEN);
    Kill.overtake(
        new Kill.Point(RENAME, Kill.SNAPSHOT), () -> run(new Lake(directory), 2, ADD_TEN));
    run(lake, 2, ADD_TEN);

    assertThat(lake.query("SELECT v FROM " + table)).containsExactly("[21]", "[22]", "[23]");
  }

  private void fill(String options) {
    table = lake.create(COLUMNS, options);
    lake.sql("INSERT INTO " + table + " VALUES (1, 1, 0), (2, 2, 0), (3, 3, 1)");
  }

  private void run(Lake session, int version, String statement) {
    session.spark.conf().set(APP_ID, "app");
    session.spark.conf().set(VERSION, version);
    session.sql(statement.replace("$t", table));
  }
}
