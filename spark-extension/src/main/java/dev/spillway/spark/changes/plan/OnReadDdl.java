package dev.spillway.spark.changes.plan;

import static dev.spillway.spark.shim.TableStatements.isPaimon;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.TableSpecBase;
import org.apache.spark.sql.catalyst.plans.logical.UnsetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.Transform;
import scala.collection.immutable.Seq;

/**
 * Lets CREATE, REPLACE and ALTER turn on-read on, and refuses tables that cannot keep its contract.
 */
final class OnReadDdl extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.rewrite(plan, OnReadDdl::rewrite);
  }

  private static LogicalPlan rewrite(LogicalPlan node) {
    if (node instanceof V2CreateTablePlan create) {
      return create(node, create);
    }
    if (node instanceof SetTableProperties set && set.table() instanceof ResolvedTable table) {
      return dataTable(table).map(data -> set(set, data)).orElse(node);
    }
    if (node instanceof UnsetTableProperties unset
        && unset.table() instanceof ResolvedTable table) {
      return dataTable(table).map(data -> unset(unset, data)).orElse(node);
    }
    return node;
  }

  private static LogicalPlan create(LogicalPlan node, V2CreateTablePlan create) {
    if (node instanceof CreateTable c && isPaimon(create, c.tableSpec())) {
      TableSpec spec = stored(create, c.tableSpec(), new HashMap<>());
      return PlanCopies.withSpec(c, spec);
    }
    if (node instanceof ReplaceTable r && isPaimon(create, r.tableSpec())) {
      TableSpec spec = stored(create, r.tableSpec(), new HashMap<>());
      return PlanCopies.withSpec(r, spec);
    }
    if (node instanceof CreateTableAsSelect c && isPaimon(create, c.tableSpec())) {
      Map<String, String> write = Scala.mutable(c.writeOptions());
      TableSpec spec = stored(create, c.tableSpec(), write);
      return PlanCopies.withSpec(c, spec, write);
    }
    if (node instanceof ReplaceTableAsSelect r && isPaimon(create, r.tableSpec())) {
      Map<String, String> write = Scala.mutable(r.writeOptions());
      TableSpec spec = stored(create, r.tableSpec(), write);
      return PlanCopies.withSpec(r, spec, write);
    }
    return node;
  }

  /** The checked specification. The reader's keys move into it from {@code writeOptions}. */
  private static TableSpec stored(
      V2CreateTablePlan create, TableSpecBase resolved, Map<String, String> writeOptions) {
    TableSpec spec = (TableSpec) resolved;
    Map<String, String> properties = Scala.mutable(spec.properties());
    Map<String, String> options = Scala.mutable(spec.options());
    moveReaderKeys(options, properties);
    moveReaderKeys(writeOptions, properties);
    Map<String, String> stored = OnReadSpelling.forStorage(properties);

    // Paimon takes table options from all three clauses.
    Map<String, String> all = new HashMap<>(stored);
    all.putAll(options);
    all.putAll(writeOptions);
    ChangeOptions table = new ChangeOptions(all);
    if (all.keySet().stream().anyMatch(OnReadSpelling::isReaderKey)) {
      table.validate();
    }
    if (table.onRead()) {
      String name = create.tableName().toString();
      List<String> primaryKeys =
          Arrays.stream(table.text("primary-key").orElse("").split(","))
              .map(String::strip)
              .filter(column -> !column.isEmpty())
              .toList();
      SupportedTables.check(name, primaryKeys, columns(create.partitioning()), table);
      SupportedTables.checkAsProducer(name, table);
    }
    return PlanCopies.withProperties(spec, stored, options);
  }

  private static void moveReaderKeys(Map<String, String> from, Map<String, String> to) {
    Map<String, String> respelled = OnReadSpelling.forRead(from);
    from.clear();
    respelled.forEach(
        (key, value) -> (OnReadSpelling.isReaderKey(key) ? to : from).put(key, value));
  }

  private static List<String> columns(Seq<Transform> partitioning) {
    return Scala.list(partitioning).stream()
        .filter(transform -> transform.name().equals("identity"))
        .flatMap(transform -> Arrays.stream(transform.references()))
        .map(NamedReference::fieldNames)
        .map(path -> String.join(".", path))
        .toList();
  }

  private static Optional<FileStoreTable> dataTable(ResolvedTable table) {
    return Plans.paimonTable(table.table())
        .filter(FileStoreTable.class::isInstance)
        .map(FileStoreTable.class::cast);
  }

  private static LogicalPlan set(SetTableProperties set, FileStoreTable table) {
    Map<String, String> changes = OnReadSpelling.forStorage(Scala.mutable(set.properties()));
    ChangeOptions changed = new ChangeOptions(changes);
    boolean setsNone = changed.has(ChangeOptions.PRODUCER) && changed.producer().equals("none");
    if (setsNone && new ChangeOptions(table.options()).onRead()) {
      // To the user, on-read is a value of the producer, which this replaces.
      changes.putIfAbsent(ChangeOptions.ON_READ, "false");
    }
    if (changes.keySet().stream().anyMatch(OnReadSpelling::isReaderKey)) {
      changed.validate();
    }
    ChangeOptions result = new ChangeOptions(table.options(), changes);
    if (result.onRead()) {
      SupportedTables.check(table.fullName(), table.primaryKeys(), table.partitionKeys(), result);
      SupportedTables.checkAsProducer(table.fullName(), result);
    }
    return PlanCopies.withProperties(set, changes);
  }

  private static LogicalPlan unset(UnsetTableProperties unset, FileStoreTable table) {
    Set<String> keys = new LinkedHashSet<>();
    for (String key : Scala.list(unset.propertyKeys())) {
      keys.add(OnReadSpelling.isReaderKey(key) ? ChangeOptions.normalize(key) : key);
      if (OnReadSpelling.is(key, ChangeOptions.PRODUCER)
          && table.options().containsKey(ChangeOptions.ON_READ)) {
        keys.add(ChangeOptions.ON_READ);
      }
    }
    return PlanCopies.withKeys(unset, List.copyOf(keys));
  }
}
