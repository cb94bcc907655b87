package dev.spillway.spark.sink;

import dev.spillway.spark.commit.IdempotentWrite;
import dev.spillway.spark.commit.IdempotentWrite.Mode;
import dev.spillway.spark.commit.TxnId;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.RowLevelPlans;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.paimon.spark.commands.PaimonDynamicPartitionOverwriteCommand;
import org.apache.paimon.spark.format.PaimonFormatTable;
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
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.write.LogicalWriteInfoImpl;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Wraps a statement whose options or session have {@code txnAppId} and {@code txnVersion}. The
 * wrapper runs the same statement, with whichever writer it would have had, on a table that guards
 * its commit.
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
      return guardReplace(replace, name).orElse(plan);
    } else if (plan.resolved() && RowLevelPlans.targetOf(plan).isPresent()) {
      DataSourceV2Relation target = RowLevelPlans.targetOf(plan).orElseThrow();
      return guard(plan, target, Map.of(), Mode.OVERWRITE, it -> RowLevelPlans.withTable(plan, it));
    } else if (plan instanceof V2WriteCommand command
        && command.table() instanceof DataSourceV2Relation relation
        && plan.resolved()) {
      Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
      options.putAll(writeOptionsOf(plan));
      return guard(
          plan,
          relation,
          options,
          modeOf(command, options),
          it -> SinkPlans.withTable(command, it));
    }
    return plan;
  }

  private LogicalPlan guard(
      LogicalPlan statement,
      DataSourceV2Relation target,
      Map<String, String> options,
      Mode mode,
      Function<FileStoreTable, LogicalPlan> onTable) {
    if (!TxnId.isMentionedIn(session, options)) {
      return statement;
    } else if (target.table() instanceof PaimonFormatTable files) {
      throw SinkErrors.noSnapshotsForTxn(files.name());
    }
    Optional<FileStoreTable> unguarded =
        paimonTableOf(target.table()).filter(table -> !isUnderWay(statement, table));
    if (unguarded.isEmpty()) {
      return statement;
    }
    FileStoreTable table = unguarded.get();
    TxnId txn = TxnId.of(session, options).orElseThrow();
    boolean inserts = statement instanceof V2WriteCommand && !(statement instanceof RowLevelWrite);
    LogicalPlan rows = inserts ? ((V2WriteCommand) statement).query() : statement;
    return new NestedWrite(
            describe(table, txn),
            table,
            unused -> {
              new IdempotentWrite(session, table, txn, rows)
                  .run(mode, guarded -> execute(onTable.apply(guarded)));
              SinkPlans.recache(session, target);
            })
        .command(inserts ? rows : target, options, mode != Mode.APPEND);
  }

  private static boolean isUnderWay(LogicalPlan statement, FileStoreTable target) {
    return IdempotentWrite.isUnderWay(RowLevelPlans.committerOf(statement).orElse(target));
  }

  private Optional<LogicalPlan> guardReplace(
      ReplaceTableAsSelect replace, ResolvedIdentifier name) {
    Map<String, String> options = Scala.map(replace.writeOptions());
    if (IdempotentReplace.isUnderWay(replace)
        || !TxnId.isMentionedIn(session, options)
        || !(name.catalog() instanceof SparkBaseCatalog catalog)) {
      return Optional.empty();
    }
    TxnId txn = TxnId.of(session, options).orElseThrow();
    var write = new IdempotentReplace(session, replace, name, txn);
    try {
      Table existing = catalog.loadTable(name.identifier());
      return PaimonTables.of(existing)
          .map(
              table ->
                  new NestedWrite(
                          describe(table, txn),
                          table,
                          unused -> write.run((SparkTable) existing, table, this::execute))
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

  private static Optional<FileStoreTable> paimonTableOf(Table table) {
    if (!PaimonTables.isStaged(table) || !(table instanceof SupportsWrite staged)) {
      return PaimonTables.of(table);
    }
    return PaimonTables.writtenBy(
        staged.newWriteBuilder(
            new LogicalWriteInfoImpl(
                UUID.randomUUID().toString(),
                new StructType(),
                CaseInsensitiveStringMap.empty(),
                Optional.empty(),
                Optional.empty())));
  }

  private static String describe(FileStoreTable table, TxnId txn) {
    return "IdempotentWrite " + table.fullName() + ", " + txn;
  }
}
