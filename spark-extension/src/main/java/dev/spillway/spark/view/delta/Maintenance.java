package dev.spillway.spark.view.delta;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.ViewPlans;
import dev.spillway.spark.view.ViewQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** How one query is kept in a table: the table's columns and key, all its rows, and its changes. */
public final class Maintenance {
  /** Rows for the writer, and how many of the view's rows they insert, update or delete. */
  public record Changes(Dataset<Row> rows, long count) {}

  private final ViewQuery query;
  private final Layout layout;
  private final @Nullable Storage storage;
  private final Optional<String> obstacle;

  private Maintenance(
      ViewQuery query, Layout layout, @Nullable Storage storage, Optional<String> obstacle) {
    this.query = query;
    this.layout = layout;
    this.storage = storage;
    this.obstacle = obstacle;
  }

  public static Maintenance of(ViewQuery query, List<String> partitionKeys) {
    try {
      LogicalPlan plan =
          query.simplified().orElseThrow(() -> new NoRule(query.unseenChanges().orElseThrow()));
      Node root = Rules.of(query, plan);
      List<Attribute> visible = Columns.pick(ViewPlans.columnsOf(plan), root.columns());
      Storage storage = Storage.of(root, query.columns(), visible, partitionKeys);
      return new Maintenance(query, storage.layout, storage, Optional.empty());
    } catch (NoRule none) {
      // A table that is only ever overwritten needs no key.
      var plain = new Layout(query.columns(), query.columns(), partitionKeys);
      return new Maintenance(query, plain, null, Optional.of(String.valueOf(none.getMessage())));
    }
  }

  /** Why no refresh can be incremental, if none can. */
  public Optional<String> obstacle() {
    return obstacle;
  }

  public List<Attribute> columns() {
    return layout.columns();
  }

  public List<String> primaryKey() {
    return layout.primaryKey();
  }

  /** All of the table's rows. */
  public LogicalPlan rows(Run run) {
    LogicalPlan rows =
        storage == null ? query.over(source -> run.span(source).end()) : storage.rows(run);
    return Catalyst.project(named(ViewPlans.columnsOf(rows)), rows);
  }

  /** Runs the jobs that find what changes in this snapshot of the table. Empty if nothing does. */
  public Optional<Changes> changes(Run run, FileStoreTable table, long snapshot) {
    return Objects.requireNonNull(storage)
        .delta(run, stored(table, snapshot))
        .filter(Staged::hasRows)
        .map(delta -> forWriter(run, delta.plan()));
  }

  /** How many times as long as a full refresh an incremental one should take. Runs no job. */
  public double costRatio(Run run, FileStoreTable table, long snapshot) {
    return Objects.requireNonNull(storage)
        .estimate(run, stored(table, snapshot))
        .ratio(run.cores());
  }

  private static Storage.Stored stored(FileStoreTable table, long snapshot) {
    return new Storage.Stored(
        table, snapshot, (double) table.snapshot(snapshot).totalRecordCount());
  }

  private Changes forWriter(Run run, LogicalPlan delta) {
    List<Attribute> columns = ViewPlans.columnsOf(delta);
    Expression comes = Columns.comes(Columns.last(delta));
    List<Alias> values = new ArrayList<>(named(columns));
    values.add(
        Catalyst.alias(
            new If(
                comes,
                ViewPlans.literal(RowKind.INSERT.toByteValue()),
                ViewPlans.literal(RowKind.DELETE.toByteValue())),
            InputLayout.KIND));
    values.add(
        Catalyst.alias(
            new If(comes, ViewPlans.literal(1L), ViewPlans.literal(0L)), InputLayout.ORDER));
    long keys =
        KeySet.distinct(run, delta, layout.keyPlaces().stream().map(columns::get).toList()).count();
    return new Changes(run.dataset(Catalyst.project(values, delta)), keys);
  }

  private List<Alias> named(List<Attribute> values) {
    List<Attribute> columns = layout.columns();
    return IntStream.range(0, columns.size())
        .mapToObj(i -> Catalyst.alias(values.get(i), columns.get(i).name()))
        .toList();
  }
}
