package dev.spillway.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sort compaction beside other writers. */
class SortRaceTest {
  private static final String SORT =
      "CALL sys.compact(table => '$t', order_strategy => 'zorder', order_by => 'k,v')";

  @ParameterizedTest
  @ValueSource(strings = {"bucket=-1", "deletion-vectors.enabled=true"})
  void noRivalsChangeIsLost(String options) throws IOException {
    var table = new RacedTable(RacedTable.session(), "(k INT, v INT)", options);
    table.sql("INSERT INTO $t SELECT id, id FROM range(1, 6, 1, 1)");

    Race.overtake(table.job(SORT), table.job("INSERT INTO $t VALUES (9, 9)"));
    Race.overtake(table.job(SORT), table.job("DELETE FROM $t WHERE k = 1"));
    Race.overtake(table.job("DELETE FROM $t WHERE k = 2"), table.job(SORT));
    table.sql("DELETE FROM $t WHERE k = 3");
    Race.overtake(table.job(SORT), table.job("UPDATE $t SET v = 0 WHERE k = 4"));
    Race.overtake(table.job(SORT), table.job(SORT));

    assertThat(table.rows()).containsExactly("4=0", "5=5", "9=9");
    table.assertFeedEqualsTimeTravel();
    table.assertNoFileIsLeftOver();
  }
}
