package dev.spillway.spark.sink;

import dev.spillway.spark.commit.IdempotentWrite;
import dev.spillway.spark.commit.IdempotentWrite.Mode;
import dev.spillway.spark.commit.TxnId;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.paimon.spark.commands.PaimonDynamicPartitionOverwriteCommand;
import org.apache.paimon.spark.format.PaimonFormatTable;
import org.apache.paimon.spark.write.PaimonV2Write;
import org.apache.paimon.spark.write.PaimonWrite;
import org.apache.paimon.spark.write.PaimonWriteOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.write.LogicalWriteInfoImpl;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Wraps a statement that has {@code txnAppId} and {@code txnVersion}. The wrapper runs the same
 * statement, with whichever writer it would have had, on a table that guards its commit.
 */
final class GuardIdempotentWrites extends Rule<LogicalPlan> {
  private final SparkSession session;

  GuardIdempotentWrites(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof Union multiInsert && multiInsert.children().head() instanceof Command) {
      return plan.mapChildren(this::apply);
    } else if (plan instanceof ReplaceTableAsSelect replace
        && replace.name() instanceof ResolvedIdentifier name
        && plan.resolved()) {
      return skipIfDone(replace, name).orElse(plan);
    } else if (plan instanceof V2WriteCommand command
        && command.table() instanceof DataSourceV2Relation relation
        && plan.resolved()) {
      Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
      options.putAll(writeOptionsOf(plan));
      if (TxnId.isMentionedIn(options)) {
        if (relation.table() instanceof PaimonFormatTable files) {
          throw SinkErrors.noSnapshotsForTxn(files.name());
        }
        return paimonTableOf(relation.table())
            .filter(table -> !IdempotentWrite.isUnderWay(table))
            .map(table -> guard(command, relation, table, options))
            .orElse(plan);
      }
    }
    return plan;
  }

  private LogicalPlan guard(
      V2WriteCommand command,
      DataSourceV2Relation relation,
      FileStoreTable table,
      Map<String, String> options) {
    TxnId txn = TxnId.in(options).orElseThrow();
    Mode mode = modeOf(command, options);
    return new NestedWrite(
            describe(table, txn),
            unused -> {
              new IdempotentWrite(table, txn)
                  .run(mode, guarded -> execute(SinkPlans.withTable(command, guarded)));
              SinkPlans.recache(session, relation);
            })
        .command(command.query(), options, mode != Mode.APPEND);
  }

  /** Paimon empties the table before it plans the write, which is too late to skip it. */
  private static Optional<LogicalPlan> skipIfDone(
      ReplaceTableAsSelect replace, ResolvedIdentifier name) {
    Map<String, String> options = Scala.map(replace.writeOptions());
    if (!TxnId.isMentionedIn(options) || !(name.catalog() instanceof SparkBaseCatalog catalog)) {
      return Optional.empty();
    }
    TxnId txn = TxnId.in(options).orElseThrow();
    try {
      return paimonTableOf(catalog.loadTable(name.identifier()))
          .filter(table -> new IdempotentWrite(table, txn).isDone())
          .map(
              table ->
                  new NestedWrite(
                          describe(table, txn), unused -> new IdempotentWrite(table, txn).settle())
                      .command(replace.query(), options, true));
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }

  private void execute(LogicalPlan command) {
    session.sessionState().executePlan(command, CommandExecutionMode.ALL()).assertCommandExecuted();
  }

  private static Map<String, String> writeOptionsOf(LogicalPlan plan) {
    if (plan instanceof AppendData append) {
      return Scala.map(append.writeOptions());
    } else if (plan instanceof OverwriteByExpression overwrite) {
      return Scala.map(overwrite.writeOptions());
    } else if (plan instanceof OverwritePartitionsDynamic overwrite) {
      return Scala.map(overwrite.writeOptions());
    } else if (plan instanceof PaimonDynamicPartitionOverwriteCommand overwrite) {
      return Scala.map(overwrite.writeOptions());
    }
    return Map.of();
  }

  private static Mode modeOf(V2WriteCommand command, Map<String, String> options) {
    String operation = options.get(PaimonWriteOptions.OPERATION_OPTION());
    if (Operation.REPLACE_TABLE_AS_SELECT.name().equals(operation)
        || Operation.CREATE_OR_REPLACE_TABLE_AS_SELECT.name().equals(operation)) {
      return Mode.REFILL;
    }
    return command instanceof AppendData ? Mode.APPEND : Mode.OVERWRITE;
  }

  /** The staged table of a CTAS or RTAS shows what is behind it only through its write. */
  private static Optional<FileStoreTable> paimonTableOf(Table table) {
    if (table instanceof SparkTable paimon && paimon.getTable() instanceof FileStoreTable data) {
      return Optional.of(data);
    }
    if (!(table instanceof StagedTable && table instanceof SupportsWrite staged)
        || !SparkSource.NAME().equals(table.properties().get(TableCatalog.PROP_PROVIDER))) {
      return Optional.empty();
    }
    Write write =
        staged
            .newWriteBuilder(
                new LogicalWriteInfoImpl(
                    UUID.randomUUID().toString(),
                    new StructType(),
                    CaseInsensitiveStringMap.empty(),
                    Optional.empty(),
                    Optional.empty()))
            .build();
    if (write instanceof PaimonWrite v1) {
      return Optional.of(v1.table());
    }
    return write instanceof PaimonV2Write v2 ? Optional.of(v2.table()) : Optional.empty();
  }

  private static String describe(FileStoreTable table, TxnId txn) {
    return "IdempotentWrite " + table.fullName() + ", " + txn;
  }
}
