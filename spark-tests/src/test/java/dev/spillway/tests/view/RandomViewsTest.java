package dev.spillway.tests.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random queries over random histories, with DDL and kills. Each seed has ten views of one history.
 * For a long run, set {@code -Dviews.queries=1000}; {@code -Dviews.seed} is the first seed.
 */
class RandomViewsTest {
  private static final int VIEWS = 10;
  private static final int ROUNDS = 3;
  private static final List<String> TABLES = List.of("a", "b", "c");

  private static final List<String> KINDS =
      List.of(
          "",
          "TBLPROPERTIES ('deletion-vectors.enabled'='true')",
          "PARTITIONED BY (g)",
          "TBLPROPERTIES ('primary-key'='k', 'bucket'='2')",
          "TBLPROPERTIES ('primary-key'='k')",
          "TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'deletion-vectors.enabled'='true')",
          "TBLPROPERTIES ('primary-key'='k', 'bucket'='1', 'num-sorted-run.compaction-trigger'='2')");

  private Random random;
  private RandomQueries queries;
  private Views views;

  static IntStream seeds() {
    int first = Integer.getInteger("views.seed", 1);
    return IntStream.range(first, first + Integer.getInteger("views.queries", VIEWS) / VIEWS);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aViewEqualsItsQueryAfterEveryRefresh(int seed) {
    random = new Random(seed * 7919L);
    queries = new RandomQueries(random);
    views = new Views().interpreting();
    views.spark.conf().set("spark.spillway.write.strict", false);
    for (String table : TABLES) {
      views.sql(
          "CREATE TABLE %s (k INT, g INT, x INT, d DECIMAL(9,2)) %s"
              .formatted(table, queries.pick(KINDS)));
      if (random.nextInt(8) > 0) {
        views.sql("INSERT INTO " + table + rows(8));
      }
    }
    List<String> names = IntStream.range(0, VIEWS).mapToObj(i -> "v" + i).toList();
    for (int i = 0; i < VIEWS; i++) {
      List<String> inputs = new ArrayList<>(TABLES);
      inputs.addAll(i > 0 ? List.of(names.get(random.nextInt(i))) : List.of());
      views.create(
          names.get(i),
          (random.nextInt(5) == 0 ? "PARTITIONED BY (g) " : "") + Views.INCREMENTAL,
          queries.over(inputs));
    }
    for (int round = 0; round < ROUNDS; round++) {
      Set<String> broken = new HashSet<>();
      TABLES.stream()
          .filter(unused -> random.nextInt(4) > 0)
          .forEach(table -> change(table, broken));
      names.forEach(view -> refresh(view, broken));
    }
  }

  private void refresh(String view, Set<String> broken) {
    if (random.nextInt(8) == 0) {
      Views.killedAt(random.nextInt(14), () -> views.refreshAll(view));
    }
    Set<String> methods = new HashSet<>(Set.of("none"));
    Feeder held = SourceRecord.of(views.table(view)).feeder("view").orElseThrow();
    for (SourceVersion source : held.sources()) {
      String name = source.name().substring(views.database.length() + 1);
      FileStoreTable table = views.table(name);
      long from = source.position().snapshot();
      if (broken.contains(name) && from > 0 && !isStillThere(table, source.position())) {
        methods = Set.of("full");
        break;
      }
      for (long id = from + 1; id <= views.snapshot(name); id++) {
        // Only the change reader knows whether a commit that adds no record changes rows.
        methods.add("incremental");
        if (table.snapshot(id).commitKind() == Snapshot.CommitKind.APPEND
            && table.snapshot(id).deltaRecordCount() > 0) {
          methods.remove("none");
        }
      }
    }
    Views.Refreshed done = views.refreshAll(view).get(0);
    assertThat(done.method()).as("%s of %s", done, held.properties().get("query")).isIn(methods);
    views.assertRight(view);
  }

  private static boolean isStillThere(FileStoreTable table, Position position) {
    return table.snapshotManager().snapshotExists(position.snapshot())
        && History.identity(table.snapshot(position.snapshot())).equals(position.identity());
  }

  private void change(String table, Set<String> broken) {
    for (int step = random.nextInt(2); step < 2; step++) {
      switch (random.nextInt(14)) {
        case 0, 1, 2 ->
            views.sql(
                "DELETE FROM %s WHERE %s"
                    .formatted(
                        table, queries.pick(List.of("g = 1", "g IS NULL", "x > 5", "k % 3 = 0"))));
        case 3, 4 ->
            views.sql(
                "UPDATE %s SET x = (x + 3) %% 8, d = d + 0.01 WHERE k %% 2 = %d"
                    .formatted(table, random.nextInt(2)));
        case 5 -> views.sql("INSERT OVERWRITE " + table + rows(5));
        case 6 ->
            views.sql(
                "ALTER TABLE %s ADD COLUMN extra%d STRING FIRST"
                    .formatted(table, random.nextInt(1 << 30)));
        case 7 ->
            views.sql(
                "CALL sys.compact(table => '" + table + "')",
                "CALL sys.expire_snapshots(table => '"
                    + table
                    + "', retain_max => 1, retain_min => 1)");
        case 8 -> {
          FileStoreTable stored = views.table(table);
          long earlier = views.snapshot(table) - 2;
          if (earlier > 0 && stored.snapshotManager().snapshotExists(earlier)) {
            views.sql(
                "CALL sys.rollback(table => '%s', version => '%d')".formatted(table, earlier),
                "REFRESH TABLE " + table);
            broken.add(table);
          }
        }
        default -> views.sql("INSERT INTO " + table + rows(4));
      }
    }
  }

  private String rows(int count) {
    return IntStream.range(0, count)
        .mapToObj(
            unused ->
                "(%d, %s, %s, %s)"
                    .formatted(
                        random.nextInt(12),
                        orNull(random.nextInt(4)),
                        orNull(random.nextInt(8)),
                        orNull(random.nextInt(5) + ".25")))
        .collect(Collectors.joining(", ", " (k, g, x, d) VALUES ", ""));
  }

  private String orNull(Object value) {
    return random.nextInt(6) == 0 ? "NULL" : value.toString();
  }
}
