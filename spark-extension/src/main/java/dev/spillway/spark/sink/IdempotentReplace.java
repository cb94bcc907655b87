package dev.spillway.spark.sink;

import dev.spillway.spark.commit.IdempotentWrite;
import dev.spillway.spark.commit.TxnId;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.NewTable;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * An idempotent {@code REPLACE TABLE ... AS SELECT}. Paimon empties the table in a commit of its
 * own, which no guard sees. So a replacement that keeps the table's definition runs as an
 * overwrite, and any other leaves word that it has begun.
 */
record IdempotentReplace(
    SparkSession session, ReplaceTableAsSelect replace, ResolvedIdentifier name, TxnId txn) {
  private static final TreeNodeTag<Boolean> UNDER_WAY = new TreeNodeTag<>("spillway.replacing");

  /** Options that say nothing of how a table is kept, or that its keys stand for. */
  private static final Set<String> INCIDENTAL =
      Set.of("path", "owner", "provider", "primary-key", "partition", "txnappid", "txnversion");

  static boolean isUnderWay(ReplaceTableAsSelect replace) {
    return replace.getTagValue(UNDER_WAY).isDefined();
  }

  void run(SparkTable existing, FileStoreTable table, Consumer<LogicalPlan> execute) {
    var relation =
        DataSourceV2Relation.create(
            existing, Option.apply(name.catalog()), Option.apply(name.identifier()));
    var write = new IdempotentWrite(session, table, txn, replace.query());
    if (NewTable.of(replace).filter(it -> keepsDefinition(it, table)).isPresent()
        && !write.hasBegunToReplace()) {
      execute.accept(
          OverwriteByExpression.byPosition(
              relation, replace.query(), Literal.TrueLiteral(), replace.writeOptions()));
    } else {
      write.replace(
          () -> {
            LogicalPlan tagged = replace.clone();
            tagged.setTagValue(UNDER_WAY, true);
            execute.accept(tagged);
          });
    }
  }

  private boolean keepsDefinition(NewTable wanted, FileStoreTable table) {
    TableSchema stored = table.schemaManager().latest().orElseThrow();
    StructType columns = SparkTypeUtils.fromPaimonRowType(stored.logicalRowType());
    boolean onlyKeysAreRequired =
        stored.fields().stream()
            .allMatch(it -> it.type().isNullable() || stored.primaryKeys().contains(it.name()));
    return onlyKeysAreRequired
        && columns.asNullable().equals(replace.tableSchema().asNullable())
        && stored.primaryKeys().equals(wanted.primaryKeys())
        && stored.partitionKeys().equals(wanted.partitionKeys())
        && replace.tableSpec().location().isEmpty()
        && Objects.toString(stored.comment(), "")
            .equals(Scala.optional(replace.tableSpec().comment()).orElse(""))
        && essential(stored.options()).equals(essential(wanted.options()));
  }

  private static Map<String, String> essential(Map<String, String> options) {
    Map<String, String> kept = new HashMap<>(options);
    kept.keySet().removeIf(key -> INCIDENTAL.contains(key.toLowerCase(Locale.ROOT)));
    return kept;
  }
}
