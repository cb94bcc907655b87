package dev.spillway.tests.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random SQL against two oracles: time travel, and a twin table with the {@code lookup} producer.
 * The engine-free module has the wider model of options and concurrent writers.
 */
class SqlModelTest {
  private static final String COLUMNS = "(p INT, k INT, v INT) PARTITIONED BY (p)";
  private static final String KEY = "'primary-key'='p,k', ";
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";
  private static final String TRACKED = "'row-tracking.enabled'='true'";
  private static final String SUM =
      "'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'";

  @ParameterizedTest
  @ValueSource(
      strings = {
        KEY + "'bucket'='2'",
        KEY + "'bucket'='-1', 'dynamic-bucket.target-row-num'='3'",
        KEY
            + "'bucket'='1', 'merge-engine'='partial-update', 'partial-update.remove-record-on-delete'='true'",
        KEY + "'bucket'='1', " + SUM,
        KEY + "'bucket'='1', " + VECTORS,
        KEY + "'bucket'='1', " + VECTORS + ", " + SUM,
        KEY + "'bucket'='1', 'merge-engine'='first-row'",
        KEY + "'bucket'='-2'",
        "'primary-key'='k', 'bucket'='-1', 'dynamic-bucket.assigner-parallelism'='1', 'lookup.cache-max-memory-size'='8mb'",
        "'compaction.min.file-num'='2'",
        VECTORS,
        TRACKED,
        TRACKED + ", " + VECTORS
      })
  void aRestartedStreamMatchesTimeTravel(String options) throws Exception {
    Random random = new Random(options.hashCode());
    SqlTable table = SqlTable.create(COLUMNS, options);
    boolean firstRow = options.contains("first-row");
    List<String> statements = statements(random, !firstRow && !options.contains(SUM));
    statements.removeIf(statement -> firstRow && statement.startsWith("DELETE"));
    statements.add("INSERT OVERWRITE $t " + rows(random));
    if (!table.paimon().schema().crossPartitionUpdate()) {
      statements.add("CALL sys.compact(table => '$t')");
    }
    Collections.shuffle(statements, random);
    statements.add(0, "INSERT INTO $t " + rows(random));
    Subscriber subscriber =
        new Subscriber(
            () ->
                table
                    .readStream()
                    .option("readChangeFeed", true)
                    .option("startingVersion", 1)
                    .table(table.name));
    List<String> streamed = new ArrayList<>();
    for (int i = 0; i < statements.size(); i++) {
      table.sql(statements.get(i));
      if (i == 3 || i == statements.size() - 1) {
        streamed.addAll(subscriber.drain());
      }
    }

    List<String> expected = new ArrayList<>();
    Map<String, String> before = Map.of();
    for (long id = 1; id <= table.latest(); id++) {
      Map<String, String> after = rowsAt(table, id);
      List<String> gone = difference(before, after, "update_preimage", "delete", id);
      List<String> come = difference(after, before, "update_postimage", "insert", id);
      if (table.paimon().primaryKeys().isEmpty()) {
        gone.removeIf(change -> come.remove(change.replace("delete", "insert")));
      }
      expected.addAll(gone);
      expected.addAll(come);
      before = after;
    }
    assertThat(streamed).isNotEmpty().containsExactlyInAnyOrderElementsOf(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"deduplicate", "aggregation"})
  void theLookupProducerAgrees(String engine) throws Exception {
    boolean aggregates = engine.equals("aggregation");
    String options =
        "'primary-key'='p,k', 'bucket'='1', 'merge-engine'='"
            + engine
            + "', "
            + (aggregates ? "'fields.v.aggregate-function'='sum', " : "");
    SqlTable ours = SqlTable.create(COLUMNS, options + SqlTable.ON_READ);
    SqlTable twin =
        SqlTable.create(
            COLUMNS,
            options + "'changelog-producer'='lookup', 'changelog-producer.row-deduplicate'='true'");
    Random random = new Random(engine.hashCode());
    List<String> statements = new ArrayList<>(List.of("INSERT INTO $t " + rows(random)));
    statements.addAll(statements(random, !aggregates));
    // That DELETE would be an overwrite, of which the twin reports nothing.
    statements.removeIf(statement -> aggregates && statement.startsWith("DELETE"));
    for (String statement : statements) {
      ours.sql(statement);
      twin.sql(statement);
    }

    Dataset<Row> stock = twin.changelog().option("scan.snapshot-id", 1).load(twin.path());
    assertThat(Subscriber.isSpillway(stock)).isFalse();
    assertThat(Subscriber.of(ours, "scan.snapshot-id", "1").drain())
        .anyMatch(change -> change.startsWith("-U"))
        .containsExactlyInAnyOrderElementsOf(new Subscriber(() -> stock).drain());
  }

  /** A version's rows: by key, by row id, or by a name that no other row ever has. */
  private static Map<String, String> rowsAt(SqlTable table, long version) {
    String name = table.paimon().coreOptions().rowTrackingEnabled() ? "_ROW_ID" : "uuid()";
    if (!table.paimon().primaryKeys().isEmpty()) {
      name = "p, k";
    }
    return table
        .sql(
            "SELECT concat_ws(',', "
                + name
                + "), concat_ws(',', p, k, v) FROM $t VERSION AS OF "
                + version)
        .collectAsList()
        .stream()
        .collect(Collectors.toMap(row -> row.getString(0), row -> row.getString(1)));
  }

  private static List<String> statements(Random random, boolean rowLevel) {
    List<String> statements = new ArrayList<>();
    statements.add("INSERT INTO $t " + rows(random));
    statements.add("DELETE FROM $t WHERE v = " + random.nextInt(3));
    statements.add("INSERT INTO $t " + rows(random));
    if (rowLevel) {
      statements.add("UPDATE $t SET v = 1 WHERE k < " + (2 + random.nextInt(4)));
      statements.add(
          "MERGE INTO $t t USING ("
              + rows(random)
              + ") s ON t.p = s.p AND t.k = s.k"
              + " WHEN MATCHED AND s.v = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v"
              + " WHEN NOT MATCHED THEN INSERT *");
    }
    return statements;
  }

  private static String rows(Random random) {
    return random
        .ints(8, 0, 12)
        .distinct()
        .mapToObj(key -> "(%d, %d, %d)".formatted(key % 2, key / 2, random.nextInt(3)))
        .collect(Collectors.joining(", ", "SELECT * FROM VALUES ", " AS rows(p, k, v)"));
  }

  /** The rows of one version that the other lacks, named by whether it has their key. */
  private static List<String> difference(
      Map<String, String> rows, Map<String, String> other, String changed, String absent, long id) {
    return rows.entrySet().stream()
        .filter(row -> !row.getValue().equals(other.get(row.getKey())))
        .map(
            row ->
                row.getValue()
                    + ","
                    + (other.containsKey(row.getKey()) ? changed : absent)
                    + ","
                    + id)
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
