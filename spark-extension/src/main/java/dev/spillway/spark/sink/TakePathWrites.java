package dev.spillway.spark.sink;

import dev.spillway.spark.commit.IdempotentWrite;
import dev.spillway.spark.commit.IdempotentWrite.Mode;
import dev.spillway.spark.commit.Observations;
import dev.spillway.spark.commit.TxnId;
import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.input.JudgedQuery;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.CommitProtocol;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.paimon.Snapshot;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Takes over a {@code save(path)} whose rows are changes or come from them, or that is idempotent.
 * It runs before Paimon's analyzer, which would refuse the column of kinds.
 */
final class TakePathWrites extends Rule<LogicalPlan> {
  private final SparkSession session;

  TakePathWrites(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof SaveIntoDataSourceCommand save
        && save.dataSource() instanceof SparkSource source) {
      return takeV1(save, source).orElse(plan);
    }
    // With write.use-v2-write, a path is a relation that no catalog holds.
    if (plan instanceof V2WriteCommand command
        && (plan instanceof AppendData || plan instanceof OverwriteByExpression)
        && command.table() instanceof DataSourceV2Relation relation
        && relation.catalog().isEmpty()) {
      Map<String, String> options = relation.options().asCaseSensitiveMap();
      return PaimonTables.of(relation.table())
          .filter(table -> isOurs(command.query(), table))
          .map(
              table -> take(command.query(), table, options, plan instanceof OverwriteByExpression))
          .orElse(plan);
    }
    return plan;
  }

  private Optional<LogicalPlan> takeV1(SaveIntoDataSourceCommand save, SparkSource source) {
    Map<String, String> options = Scala.map(save.options());
    boolean idempotent = TxnId.isMentionedIn(session, options);
    if (!idempotent
        && !ChangeInput.mayBe(save.query().schema())
        && !JudgedQuery.readsFeed(save.query())) {
      return Optional.empty();
    }
    return PaimonTables.savedTo(save, source)
        .filter(table -> idempotent || isOurs(save.query(), table))
        .map(table -> take(save.query(), table, options, save.mode() == SaveMode.Overwrite));
  }

  private LogicalPlan take(
      LogicalPlan query, FileStoreTable table, Map<String, String> options, boolean overwrites) {
    WriteOptions.checkSpelling(options);
    CheckWriteOptions.refuseResync(options);
    Optional<TxnId> txn = TxnId.of(session, options);
    Consumer<Dataset<Row>> body =
        rows -> {
          Consumer<FileStoreTable> write = target -> write(rows, target, options, overwrites);
          if (txn.isPresent()) {
            new IdempotentWrite(session, table, txn.get(), query)
                .run(overwrites ? Mode.OVERWRITE : Mode.APPEND, write);
          } else {
            write.accept(table);
          }
        };
    return NestedWrite.ofSave(table, body).command(query, options, overwrites);
  }

  private static void checkIsWhole(Feed feed) {
    Optional<Snapshot> overwrite = feed.skippedOverwrite();
    if (overwrite.isPresent()) {
      throw PipelineErrors.overwriteNotInRange(feed, overwrite.get().id());
    }
  }

  private static boolean isOurs(LogicalPlan query, FileStoreTable table) {
    return ChangeInput.of(query.schema(), table).isPresent() || JudgedQuery.readsFeed(query);
  }

  private void write(
      Dataset<Row> given, FileStoreTable table, Map<String, String> options, boolean overwrites) {
    JudgedQuery query = JudgedQuery.of(given.queryExecution().analyzed(), table, false);
    query.check(options);
    if (WriteOptions.get(WriteOptions.CHECK_QUERY, options)) {
      query.sources().ifPresent(sources -> sources.feeds().forEach(TakePathWrites::checkIsWhole));
    }
    Dataset<Row> rows = PaimonUtils.createDataset(session, query.plan());
    Optional<SavedRange> range =
        query
            .sources()
            .flatMap(it -> SavedRange.of(session, query, it, table, options, overwrites));
    if (range.filter(SavedRange::isDone).isPresent()) {
      Observations.complete(session, query.plan());
      return;
    }
    TableInput input = TableInput.bind(query, rows, table, Options.fromMap(options));
    new RecordedWrite(Settings.of(session), options, input)
        .run(
            input.table(),
            input.align(rows),
            overwrites,
            range.map(it -> it.progress(input.table())),
            CommitProtocol.STATEMENT,
            null);
  }
}
