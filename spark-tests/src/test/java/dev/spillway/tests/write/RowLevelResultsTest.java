package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.tests.TestSpark;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements whose result is wrong in stock Paimon. ORC tables are left to its writer. */
class RowLevelResultsTest {
  private static final String KEYED = "'primary-key'='k', 'bucket'='1'";
  private static final String COPY_ON_WRITE = "'bucket'='-1'";
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";
  private static final String V2 = ", 'write.use-v2-write'='true'";
  private static final String ORC = ", 'file.format'='orc'";
  private static final String PARTIAL =
      KEYED + ", 'merge-engine'='partial-update', 'partial-update.remove-record-on-delete'='true'";
  private static final String EVOLVING =
      "'row-tracking.enabled'='true', 'data-evolution.enabled'='true'";
  private static final String SYNC =
      "MERGE INTO $t t USING (VALUES %s AS x(k, v)) s ON t.k = s.k AND t.v = s.v"
          + " WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE";

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("results");

  @AfterEach
  void uncache() {
    session.catalog().clearCache();
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, "'primary-key'='k'", KEYED + ", " + VECTORS})
  void aKeyThatOneMergeDeletesAndInsertsHasTheNewRow(String options) {
    create("(k INT, v INT)", options, "VALUES (1, 5), (2, 5), (3, 5)");
    sql(SYNC.formatted("(1, 3), (2, 7)"));
    assertThat(rows()).containsExactly("[1, 3]", "[2, 7]");

    sql(
        "MERGE INTO $t t USING (VALUES (1, 2), (1, 3), (2, 7), (2, 8) AS x(k, v)) s"
            + " ON t.k = s.k AND t.v = s.v WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *");
    assertThat(rows()).containsExactly("[1, 2]", "[2, 8]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED + ORC, PARTIAL, KEYED + ", 'sequence.field'='v'"})
  void whereTheTableCannotOrderTheTwoTheMergeIsRefused(String options) {
    create("(k INT, v INT)", options, "VALUES (1, 5), (2, 5)");
    assertRefused(SYNC.formatted("(1, 3), (2, 5)"), "deletes and inserts the key [1]");

    sql(SYNC.formatted("(1, 5), (3, 3)"));
    assertThat(rows()).containsExactly("[1, 5]", "[3, 3]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, KEYED + ORC})
  void aHigherSequenceFieldOrdersThem(String options) {
    create("(k INT, v INT)", options + ", 'sequence.field'='v'", "VALUES (1, 5), (2, 5)");
    sql(SYNC.formatted("(1, 6)"));
    assertThat(rows()).containsExactly("[1, 6]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, KEYED + ORC})
  void aMergeThatWouldLeaveARowUnderTwoKeysIsRefused(String options) {
    create("(k INT, v INT)", options, "VALUES (1, 5), (2, 5)");
    String merge = "MERGE INTO $t t USING (SELECT 1 k, 7 v) s ON t.k = s.k WHEN ";
    for (String clause :
        List.of("MATCHED THEN UPDATE SET k = s.v", "NOT MATCHED BY SOURCE THEN UPDATE SET k = 9")) {
      assertThatThrownBy(() -> sql(merge + clause)).hasMessageContaining("the key column 'k'");
    }
    assertThat(rows()).containsExactly("[1, 5]", "[2, 5]");
  }

  @ParameterizedTest
  @ValueSource(strings = {COPY_ON_WRITE + V2, VECTORS, COPY_ON_WRITE + ORC})
  void aDeleteOfPartitionsTellsApartThoseThatShareAFolder(String options) {
    create(
        "(k INT, p STRING) PARTITIONED BY (p)",
        options,
        "VALUES (1, ''), (2, NULL), (3, 'x'), (4, ' '), (5, '__DEFAULT_PARTITION__'), (6, 'y')");
    sql("DELETE FROM $t WHERE p = ''");
    assertThat(keys()).containsExactly(2, 3, 4, 5, 6);
    sql("DELETE FROM $t WHERE p IN ('__DEFAULT_PARTITION__', 'y')");
    assertThat(keys()).containsExactly(2, 3, 4);
    sql("DELETE FROM $t WHERE p IS NULL");
    assertThat(keys()).containsExactly(3, 4);
  }

  @ParameterizedTest
  @ValueSource(strings = {COPY_ON_WRITE, EVOLVING + ", " + VECTORS})
  void aDeleteOfPartitionsFollowsSparksRulesForNull(String options) {
    create("(k INT, p STRING) PARTITIONED BY (p)", options, "VALUES (1, 'x'), (2, NULL)");
    sql("DELETE FROM $t WHERE p <> 'x'");
    sql("DELETE FROM $t WHERE p NOT IN ('y', NULL)");
    sql("DELETE FROM $t WHERE p NOT IN (SELECT CAST(NULL AS STRING))");
    assertThat(keys()).containsExactly(1, 2);
    sql("DELETE FROM $t WHERE NOT (p <=> 'x')");
    assertThat(keys()).containsExactly(1);
  }

  @Test
  void anOverwriteTellsThemApartToo() {
    create("(k INT, p STRING) PARTITIONED BY (p)", COPY_ON_WRITE, "VALUES (1, ''), (2, NULL)");
    sql("INSERT OVERWRITE $t PARTITION (p = '') VALUES (3)");
    assertThat(keys()).containsExactly(2, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {VECTORS, VECTORS + V2, VECTORS + ", 'bucket'='1', 'bucket-key'='k'"})
  void deletionVectorsGoToTheirOwnPartitionOfASharedFolder(String options) {
    create(
        "(k INT, p STRING) PARTITIONED BY (p)",
        options,
        "VALUES (1, ''), (2, NULL), (3, ''), (4, NULL)");
    sql("DELETE FROM $t WHERE k < 3");
    assertThat(keys()).containsExactly(3, 4);
    sql("UPDATE $t SET k = k + 10");
    assertThat(keys()).containsExactly(13, 14);
  }

  @Test
  void paimonsOwnUpdateOfASharedFolderIsRefused() {
    create("(k INT, p STRING) PARTITIONED BY (p)", VECTORS + ORC, "VALUES (1, ''), (2, NULL)");
    assertRefused("UPDATE $t SET k = k + 10", "share the folder");

    sql("INSERT OVERWRITE $t SELECT k, nullif(trim(p), '') FROM $t");
    sql("UPDATE $t SET k = k + 10");
    assertThat(keys()).containsExactly(11, 12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"'primary-key'='k,p', 'bucket'='1'", VECTORS, COPY_ON_WRITE + ORC})
  void aCachedTableIsRefreshedAndNeverTheTarget(String options) {
    create("(k INT, v INT, p INT) PARTITIONED BY (p)", options, "VALUES (1, 1, 1), (2, 2, 2)");
    sql("CACHE TABLE $t");
    sql("UPDATE $t SET v = v + 10");
    sql(
        "MERGE INTO $t t USING (SELECT 1 k) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = v + 100");
    assertThat(rows()).containsExactly("[1, 111, 1]", "[2, 12, 2]");

    TestSpark.stock().sql("UPDATE " + table + " SET v = v + 1000");
    SparkSession.setActiveSession(session);
    sql("UPDATE $t SET v = v + 10000");
    assertThat(rows()).containsExactly("[1, 11111, 1]", "[2, 11012, 2]");

    sql("DELETE FROM $t WHERE p = 2");
    assertThat(keys()).containsExactly(1);
    session.conf().set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    sql("INSERT OVERWRITE $t VALUES (3, 3, 3), (4, 4, 3)");
    assertThat(keys()).containsExactly(1, 3, 4);
    sql("DELETE FROM $t WHERE k = 3");
    assertThat(keys()).containsExactly(1, 4);
    sql("DELETE FROM $t");
    assertThat(keys()).isEmpty();
    assertThat(session.catalog().isCached(table)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        KEYED,
        COPY_ON_WRITE,
        COPY_ON_WRITE + V2,
        VECTORS + V2,
        COPY_ON_WRITE + ORC,
        EVOLVING + ", " + VECTORS
      })
  void onlyInsertedRowsGetDefaults(String options) {
    create("(k INT, v INT, w INT)", options, "SELECT id, NULL, 0 FROM range(1, 5, 1, 1)");
    sql("ALTER TABLE $t ALTER COLUMN v SET DEFAULT 70");
    sql("DELETE FROM $t WHERE k = 1");
    sql("UPDATE $t SET w = 2 WHERE k = 2");
    sql(
        "MERGE INTO $t t USING (VALUES 3, 4, 9 AS x(k)) s ON t.k = s.k"
            + " WHEN MATCHED AND s.k = 3 THEN UPDATE SET w = 3 WHEN MATCHED THEN UPDATE SET v = 4"
            + " WHEN NOT MATCHED THEN INSERT (k, v, w) VALUES (s.k, NULL, 9)");
    assertThat(rows()).containsExactly("[2, null, 2]", "[3, null, 3]", "[4, 4, 0]", "[9, 70, 9]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, KEYED + ORC})
  void aMergeThatAddsAColumnKeepsTheDefaults(String options) {
    create("(k INT, v STRING DEFAULT 'd')", options, "VALUES (1, 'a')");
    session.conf().set("spark.paimon.write.merge-schema", true);
    sql(
        "MERGE INTO $t t USING (SELECT 2 k, string(NULL) v, 2 w) s ON t.k = s.k"
            + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    sql("INSERT INTO $t VALUES (3, NULL, 3)");
    assertThat(rows()).containsExactly("[1, 'a', null]", "[2, 'd', 2]", "[3, 'd', 3]");
  }

  @Test
  void paimonsV2WriterIsRefusedATableWithDefaults() {
    create("(k INT, v INT)", COPY_ON_WRITE + ORC, "VALUES (1, 1), (2, NULL)");
    sql("ALTER TABLE $t ALTER COLUMN v SET DEFAULT 70");
    session.conf().set(Twins.USE_V2_WRITE, true);
    assertRefused("DELETE FROM $t WHERE k = 1", "'v'", Twins.USE_V2_WRITE + "=false");

    session.conf().set(Twins.USE_V2_WRITE, false);
    sql("DELETE FROM $t WHERE k = 1");
    assertThat(rows()).containsExactly("[2, null]");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, KEYED + ORC})
  void aDeleteWinsOverTheRowKindField(String options) {
    create(
        "(k INT, op STRING)",
        options + ", 'rowkind.field'='op'",
        "VALUES (1, '+I'), (2, '+I'), (3, '+U'), (4, '+I')");
    sql("DELETE FROM $t WHERE k = 1");
    assertThat(keys()).containsExactly(2, 3, 4);

    String merge =
        "MERGE INTO $t t USING (VALUES (2, '+I'), (3, '-D') AS x(k, op)) s ON t.k = s.k"
            + " WHEN MATCHED AND s.k = 2 THEN %s WHEN MATCHED THEN UPDATE SET *";
    if (options.contains(ORC)) {
      assertRefused(merge.formatted("DELETE"), "rowkind.field", "UPDATE SET `op` = '-D'");
      sql(merge.formatted("UPDATE SET `op` = '-D'"));
    } else {
      sql(merge.formatted("DELETE"));
    }
    assertThat(keys()).containsExactly(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"'primary-key'='c', 'bucket'='1'", COPY_ON_WRITE, VECTORS + V2, KEYED + ORC})
  void charColumnsWorkInEveryPartOfAStatement(String options) {
    create(
        "(k INT, c CHAR(2), n STRUCT<d: CHAR(3)>)",
        options,
        "SELECT id, chr(96 + id), struct('n') FROM range(1, 7, 1, 1)");
    sql("DELETE FROM $t WHERE c = 'a'");
    sql("DELETE FROM $t t WHERE EXISTS (SELECT * FROM VALUES 'b ' AS x(c) WHERE x.c = t.c)");
    sql("UPDATE $t SET n.d = concat(c, 'u') WHERE c = 'c' AND n.d = 'n  '");
    sql(
        "MERGE INTO $t t USING (VALUES (4, 'd '), (5, 'e '), (9, 'i') AS x(k, c)) s ON t.c = s.c"
            + " WHEN MATCHED AND t.c = 'd' THEN DELETE"
            + " WHEN MATCHED THEN UPDATE SET c = s.c, n = struct(t.c)"
            + " WHEN NOT MATCHED THEN INSERT (k, c) VALUES (s.k, s.c)"
            + " WHEN NOT MATCHED BY SOURCE AND t.c = 'f' THEN UPDATE SET n.d = 'z'");
    assertThat(rows())
        .containsExactly(
            "[3, 'c ', ['c u']]", "[5, 'e ', ['e  ']]", "[6, 'f ', ['z  ']]", "[9, 'i ', null]");
  }

  @Test
  void aSourceMayHaveCharColumnsToo() {
    create("(k INT, c CHAR(2))", KEYED, "VALUES (1, 'a')");
    sql("CREATE TABLE $t_source (k INT, c CHAR(3))");
    sql("INSERT INTO $t_source VALUES (1, 'b'), (2, 'c')");
    sql(
        "WITH s AS (SELECT * FROM $t_source) MERGE INTO $t t USING s ON t.k = s.k"
            + " WHEN MATCHED AND s.c = 'b' THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    sql("MERGE INTO $t t USING $t_source s ON t.c = s.c WHEN MATCHED AND s.k = 2 THEN DELETE");
    assertThat(rows()).containsExactly("[1, 'b ']");
  }

  @Test
  void aCharKeyThatAnotherWriterDidNotPadStaysOneKey() {
    sql("CREATE TABLE $t (c CHAR(2), v INT) TBLPROPERTIES ('primary-key'='c', 'bucket'='1')");
    session
        .sql("VALUES ('a', 1), ('b', 2) AS x(c, v)")
        .write()
        .format("paimon")
        .mode("append")
        .save(TestSpark.table(table).location().toString());
    sql("UPDATE $t SET v = 3 WHERE c = 'a'");
    sql("MERGE INTO $t t USING (SELECT 'b ' c, 4 v) s ON t.c = s.c WHEN MATCHED THEN UPDATE SET *");
    assertThat(rows()).containsExactly("['a ', 3]", "['b ', 4]");
    sql("DELETE FROM $t WHERE c = 'a'");
    assertThat(rows()).containsExactly("['b ', 4]");
  }

  @Test
  void paimonsOwnCopyOnWriteIsRefusedARowThatItWouldKeepTwice() {
    create("(k INT, v INT)", COPY_ON_WRITE + ORC, "SELECT id, id FROM range(0, 2, 1, 1)");
    assertRefused(
        "MERGE INTO $t t USING (VALUES 1, 1 AS x(k)) s ON t.k = s.k"
            + " WHEN NOT MATCHED BY SOURCE THEN DELETE",
        "more than one source rows");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE, VECTORS, KEYED + ORC})
  void aSessionThatHasMissedANewColumnDoesNotEraseIt(String options) {
    session.conf().set("spark.sql.catalog.paimon.cache-enabled", true);
    create("(k INT, v INT)", options, "VALUES (1, 1)");
    TestSpark.stock().sql("ALTER TABLE " + table + " ADD COLUMN w INT");
    TestSpark.stock().sql("INSERT INTO " + table + " VALUES (2, 2, 2)");
    SparkSession.setActiveSession(session);
    assertRefused("UPDATE $t SET v = 0", "REFRESH TABLE");

    sql("REFRESH TABLE $t");
    sql("UPDATE $t SET v = 0");
    assertThat(rows()).containsExactly("[1, 0, null]", "[2, 0, 2]");
  }

  private void assertRefused(String statement, String... words) {
    List<String> before = rows();
    assertThatThrownBy(() -> sql(statement))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContainingAll(words);
    assertThat(rows()).isEqualTo(before);
  }

  private void create(String columns, String options, String rows) {
    // It is a setting of the session, and is only named with the options for short.
    session.conf().set(Twins.USE_V2_WRITE, options.contains(V2));
    sql("CREATE TABLE $t " + columns + " TBLPROPERTIES (" + options.replace(V2, "") + ")");
    sql("INSERT INTO $t " + rows);
  }

  private void sql(String statement) {
    session.sql(statement.replace("$t", table));
  }

  private List<String> rows() {
    return Twins.rows(session, "SELECT * FROM " + table);
  }

  private List<Integer> keys() {
    return session.table(table).collectAsList().stream().map(it -> it.getInt(0)).sorted().toList();
  }
}
