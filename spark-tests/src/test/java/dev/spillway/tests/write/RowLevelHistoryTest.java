package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random inserts, merges, updates and deletes. Paimon's own writer runs them all on one table, and
 * takes turns with Spillway on its twin.
 */
class RowLevelHistoryTest {
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 1);
  private static final int KEYS = 30;

  /** After an insert, Spillway runs the statements with these first letters, in any order. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          MUD  | false | 'primary-key'='k,p', 'bucket'='2', 'num-sorted-run.compaction-trigger'='3', 'changelog-producer'='input'
          MUD  | true  | 'primary-key'='k,p'
          MUD  | false | 'primary-key'='k,p', 'bucket'='1', 'deletion-vectors.enabled'='true', 'sequence.field'='v'
          MUD  | false | 'primary-key'='k,p', 'bucket'='1', 'merge-engine'='partial-update', 'partial-update.remove-record-on-delete'='true'
          D    | false | 'primary-key'='k,p', 'bucket'='1', 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum', 'aggregation.remove-record-on-delete'='true'
          U    | true  | 'primary-key'='k,p', 'bucket'='1', 'merge-engine'='partial-update', 'fields.v.sequence-group'='s', 'ignore-delete'='true'
          I    | false | 'primary-key'='k,p', 'bucket'='1', 'merge-engine'='first-row'
          MUD  | false | 'primary-key'='k,p', 'bucket'='-2', 'postpone.default-bucket-num'='2'
          MUD  | false | 'file-index.bitmap.columns'='v'
          MUD  | true  | 'bucket'='2', 'bucket-key'='k'
          MUD  | false | 'bucket'='2', 'bucket-key'='k', 'deletion-vectors.enabled'='true'
          MUD  | true  | 'deletion-vectors.enabled'='true'
          """)
  void takingTurnsGivesTheTableOfPaimonAlone(String steps, boolean v2, String options) {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(options.hashCode() + seed);
      // The fixed seed covers both values across the tables, and further seeds cover both for each.
      var twins =
          new RowLevelTwins(
              "(k INT, p INT, v INT, s STRING) PARTITIONED BY (p) TBLPROPERTIES (" + options + ")",
              v2 ^ (seed % 2 == 1));
      List<Integer> order = new ArrayList<>(steps.chars().boxed().toList());
      Collections.shuffle(order, random);
      int paimonsTurn = random.nextInt(order.size());
      int loaded = twins.bySpillway(insert(random)).columnarFiles();
      for (int i = 0; i < order.size(); i++) {
        if (i == paimonsTurn) {
          String any = steps + "I";
          twins.byPaimon(statement(any.charAt(random.nextInt(any.length())), random));
        }
        twins.bySpillway(statement(order.get(i), random));
      }
      assertThat(twins.columnarFiles())
          .as("files from Spillway, seed %d", seed)
          .isGreaterThan(loaded);
    }
  }

  private static String statement(int step, Random random) {
    return switch (step) {
      case 'I' -> insert(random);
      case 'U' -> "UPDATE $t SET v = v + 7, s = concat(s, 'u') WHERE " + condition("", random);
      case 'D' -> "DELETE FROM $t WHERE " + condition("", random);
      default -> merge(random);
    };
  }

  private static String insert(Random random) {
    return "INSERT INTO $t " + values(20, random);
  }

  private static String merge(Random random) {
    List<String> clauses =
        new ArrayList<>(
            List.of(
                "MATCHED AND " + condition("s.", random) + " THEN DELETE",
                "MATCHED AND " + condition("t.", random) + " THEN UPDATE SET t.v = t.v + s.v",
                "MATCHED THEN UPDATE SET *",
                "NOT MATCHED AND "
                    + condition("s.", random)
                    + " THEN INSERT (k, p) VALUES (s.k, s.p)",
                "NOT MATCHED THEN INSERT *",
                "NOT MATCHED BY SOURCE AND " + condition("t.", random) + " THEN DELETE",
                "NOT MATCHED BY SOURCE AND "
                    + condition("t.", random)
                    + " THEN UPDATE SET t.s = 'alone'"));
    for (int dropped = random.nextInt(6); dropped > 0; dropped--) {
      clauses.remove(random.nextInt(clauses.size()));
    }
    return "MERGE INTO $t t USING (SELECT * FROM %s AS x(k, p, v, s)) s ON t.k = s.k AND t.p = s.p WHEN %s"
        .formatted(values(2 + random.nextInt(14), random), String.join(" WHEN ", clauses));
  }

  /** Null for some rows, unless it is about the key. */
  private static String condition(String table, Random random) {
    return switch (random.nextInt(3)) {
      case 0 -> table + "k % 3 = " + random.nextInt(3);
      case 1 -> table + "v > " + (30 + random.nextInt(40));
      default -> "(%1$ss < 's4' OR %1$sk = %2$d)".formatted(table, random.nextInt(KEYS));
    };
  }

  /** Rows with distinct keys, of which the first has no null. */
  private static String values(int rows, Random random) {
    int[] keys = random.ints(0, KEYS).distinct().limit(rows).toArray();
    return IntStream.range(0, rows)
        .mapToObj(
            i ->
                "(%d, %d, %s, %s)"
                    .formatted(
                        keys[i],
                        keys[i] % 2,
                        i > 0 && random.nextInt(6) == 0 ? "NULL" : random.nextInt(100),
                        i > 0 && random.nextInt(6) == 0 ? "NULL" : "'s" + random.nextInt(10) + "'"))
        .collect(Collectors.joining(", ", "VALUES ", ""));
  }
}
