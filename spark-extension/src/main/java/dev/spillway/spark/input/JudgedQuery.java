package dev.spillway.spark.input;

import dev.spillway.SpillwayException;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.RunningQuery;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * A query, and what its rows mean to one table.
 *
 * @param plan the query, with any {@link HiddenColumns}
 * @param refusal why it may not keep the table right. The option {@code checkQuery} overrides this.
 * @param rowPerKey whether each of the table's keys has one row of one source at most
 */
public record JudgedQuery(
    LogicalPlan plan,
    Meaning meaning,
    Optional<SpillwayException> refusal,
    boolean rowPerKey,
    Optional<Sources> sources) {

  /** What the table is to do with each row. */
  public enum Meaning {
    /** Rows, with no feed behind them. */
    ROWS,
    /** Changes whose kinds and order are the user's own. */
    EVENTS,
    /** A feed's changes, which the table applies. */
    CHANGES,
    /** Rows that the query made of a feed's changes, which the table stores. */
    DERIVED_ROWS
  }

  /**
   * Where the query's rows come from.
   *
   * @param joined the inputs that must not change, with the columns that the query reads
   * @param shape tells this query from another over the same feeds
   * @param columns for each column that it writes, the first feed's column that it equals, if any
   * @param byPosition whether the columns go into the table by position
   * @param copied the feeds whose every column reaches the table
   * @param stream the stream in whose {@code foreachBatch} function it runs
   */
  public record Sources(
      List<Feed> feeds,
      List<LogicalPlan> joined,
      String shape,
      Map<String, Optional<String>> columns,
      boolean byPosition,
      List<Feed> copied,
      boolean keepsState,
      Optional<RunningQuery> stream) {}

  /** Fails at once on what no option overrides. */
  public static JudgedQuery of(LogicalPlan query, FileStoreTable table, boolean updateMode) {
    return new QueryJudge(query, table, updateMode).judge();
  }

  /** Whether a table's changes reach the query's result. */
  public static boolean readsFeed(LogicalPlan query) {
    return !new Lineage(QueryJudge.inlined(query)).branches.isEmpty();
  }

  /** Fails on the refusal, unless these write options override it. */
  public void check(Map<String, String> options) {
    if (refusal.isPresent() && WriteOptions.get(WriteOptions.CHECK_QUERY, options)) {
      throw refusal.get();
    }
  }
}
