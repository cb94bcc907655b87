package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.ChangeReadException;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.changelog.plan.MergeSwitch;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.TableLike;
import dev.spillway.spark.write.NewTable;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.paimon.spark.commands.PaimonCreateTableLikeCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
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
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Lets CREATE, REPLACE and ALTER turn on-read on. It refuses tables that cannot keep its contract,
 * and an ALTER under which stored rows would merge otherwise.
 */
final class OnReadDdl extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.rewrite(plan, OnReadDdl::rewrite);
  }

  static boolean canHaveOnRead(List<String> primaryKeys, ChangeOptions options) {
    try {
      SupportedTables.checkAsProducer("", primaryKeys, options);
      return true;
    } catch (ChangeReadException refusal) {
      return false;
    }
  }

  private static LogicalPlan rewrite(LogicalPlan node) {
    if (node instanceof PaimonCreateTableLikeCommand like) {
      return createLike(like);
    }
    if (node instanceof SetTableProperties set && set.table() instanceof ResolvedTable table) {
      return dataTable(table).map(data -> set(set, data)).orElse(node);
    }
    if (node instanceof UnsetTableProperties unset
        && unset.table() instanceof ResolvedTable table) {
      return dataTable(table).map(data -> unset(unset, data)).orElse(node);
    }
    return NewTable.of(node).map(table -> create(node, table)).orElse(node);
  }

  private static LogicalPlan create(LogicalPlan node, NewTable table) {
    if (node instanceof CreateTable create) {
      return PlanCopies.withSpec(create, stored(table, create.tableSpec(), new HashMap<>()));
    }
    if (node instanceof ReplaceTable replace) {
      return PlanCopies.withSpec(replace, stored(table, replace.tableSpec(), new HashMap<>()));
    }
    if (node instanceof CreateTableAsSelect create) {
      Map<String, String> write = Scala.mutable(create.writeOptions());
      return PlanCopies.withSpec(create, stored(table, create.tableSpec(), write), write);
    }
    var replace = (ReplaceTableAsSelect) node;
    Map<String, String> write = Scala.mutable(replace.writeOptions());
    return PlanCopies.withSpec(replace, stored(table, replace.tableSpec(), write), write);
  }

  /** The checked specification. The reader's keys move into it from the other two clauses. */
  private static TableSpec stored(
      NewTable table, TableSpecBase resolved, Map<String, String> writeOptions) {
    TableSpec spec = (TableSpec) resolved;
    Map<String, String> properties = Scala.mutable(spec.properties());
    Map<String, String> options = Scala.mutable(spec.options());
    for (Map<String, String> clause : List.of(properties, options, writeOptions)) {
      OnReadSpelling.removeReaderKeys(clause);
    }
    properties.putAll(
        readerProperties(
            table.name().toString(), table.primaryKeys(), table.given(), table.defaults()));
    return PlanCopies.withProperties(spec, properties, options);
  }

  private static LogicalPlan createLike(PaimonCreateTableLikeCommand like) {
    if (!(like.targetCatalog() instanceof SparkBaseCatalog catalog)
        || !Scala.optional(like.provider()).map(SparkBaseCatalog::usePaimon).orElse(true)) {
      return like;
    }
    Map<String, String> given = new HashMap<>();
    try {
      var source = like.sourceCatalog().loadTable(like.sourceIdent());
      if (Plans.paimonTable(source).isPresent()) {
        given.putAll(source.properties());
      }
    } catch (NoSuchTableException e) {
      // The command reports it.
      return like;
    }
    Map<String, String> properties = Scala.mutable(like.properties());
    given.putAll(properties);
    String keys = given.getOrDefault(CoreOptions.PRIMARY_KEY.key(), "");
    OnReadSpelling.removeReaderKeys(properties);
    properties.putAll(
        readerProperties(
            like.targetIdent().toString(),
            keys.isBlank() ? List.of() : List.of(keys.split(",")),
            given,
            CatalogUtils.tableDefaultOptions(catalog.paimonCatalog().options())));
    return TableLike.withProperties(like, properties);
  }

  /**
   * What a new table stores for the change reader. Where only the catalog's defaults ask for
   * on-read, it is left off for a table that names another producer or cannot have it.
   */
  private static Map<String, String> readerProperties(
      String name, List<String> keys, Map<String, String> given, Map<String, String> defaults) {
    MistakenOptions.checkProperties(given);
    Map<String, String> stored = new HashMap<>(OnReadSpelling.forStorage(given));
    stored.keySet().removeIf(key -> !OnReadSpelling.isReaderKey(key));
    ChangeOptions own = new ChangeOptions(given);
    ChangeOptions inherited = new ChangeOptions(defaults);
    ChangeOptions all = new ChangeOptions(defaults, given);
    if (all.producer().equals("on-read")) {
      stored.put(ChangeOptions.PRODUCER, "none");
    }
    if (!stored.isEmpty()) {
      all.validate();
    }
    if (own.onRead()) {
      SupportedTables.checkAsProducer(name, keys, all);
    } else if (inherited.onRead()) {
      boolean chosen = own.has(ChangeOptions.PRODUCER) || own.has(ChangeOptions.ON_READ_FLAG);
      boolean applies = !chosen && canHaveOnRead(keys, all);
      if (applies || inherited.has(ChangeOptions.ON_READ_FLAG)) {
        stored.put(ChangeOptions.ON_READ, Boolean.toString(applies));
      }
    }
    return stored;
  }

  private static Optional<FileStoreTable> dataTable(ResolvedTable table) {
    return Plans.paimonTable(table.table())
        .filter(FileStoreTable.class::isInstance)
        .map(FileStoreTable.class::cast);
  }

  private static LogicalPlan set(SetTableProperties set, FileStoreTable table) {
    Map<String, String> changes = OnReadSpelling.forStorage(Scala.mutable(set.properties()));
    MistakenOptions.checkProperties(changes);
    Map<String, String> stored = storedOptions(table);
    ChangeOptions changed = new ChangeOptions(changes);
    boolean setsNone = changed.has(ChangeOptions.PRODUCER) && changed.producer().equals("none");
    if (setsNone && new ChangeOptions(stored).onRead()) {
      // To the user, on-read is a value of the producer, which this replaces.
      changes.putIfAbsent(ChangeOptions.ON_READ, "false");
    }
    if (changes.keySet().stream().anyMatch(OnReadSpelling::isReaderKey)) {
      changed.validate();
    }
    ChangeOptions result = new ChangeOptions(stored, changes);
    if (result.onRead()) {
      SupportedTables.checkAsProducer(table.fullName(), table.primaryKeys(), result);
    }
    Map<String, String> altered = new HashMap<>(stored);
    altered.putAll(changes);
    MergeSwitch.check(table, altered);
    return PlanCopies.withProperties(set, changes);
  }

  private static LogicalPlan unset(UnsetTableProperties unset, FileStoreTable table) {
    Set<String> keys = new LinkedHashSet<>();
    for (String key : Scala.list(unset.propertyKeys())) {
      keys.add(OnReadSpelling.isReaderKey(key) ? ChangeOptions.normalize(key) : key);
      if (OnReadSpelling.is(key, ChangeOptions.PRODUCER)
          && storedOptions(table).containsKey(ChangeOptions.ON_READ)) {
        keys.add(ChangeOptions.ON_READ);
      }
    }
    Map<String, String> altered = new HashMap<>(storedOptions(table));
    altered.keySet().removeAll(keys);
    MergeSwitch.check(table, altered);
    return PlanCopies.withKeys(unset, List.copyOf(keys));
  }

  /** A loaded table has the session's settings among its options. */
  static Map<String, String> storedOptions(FileStoreTable table) {
    return table.schemaManager().latest().orElseGet(table::schema).options();
  }
}
