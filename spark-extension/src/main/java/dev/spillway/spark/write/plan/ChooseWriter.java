package dev.spillway.spark.write.plan;

import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.CommitGuard.Reads;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.shim.SinkPlans;
import dev.spillway.spark.shim.WriteCommands;
import dev.spillway.spark.sink.DatasetWrite;
import dev.spillway.spark.sink.NestedWrite;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PaimonsWriter;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.WriterChoice;
import dev.spillway.spark.write.exec.Route;
import dev.spillway.spark.write.rowlevel.BeforeOptimizer;
import dev.spillway.spark.write.rowlevel.RowLevelStatement;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.SaveMode$;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.commands.WriteIntoPaimonTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/**
 * Gives each write to a Paimon table to the columnar writer, or marks it with the reason why not.
 *
 * <p>It runs once, just before Spark builds V2 writes. By then Paimon has resolved the columns,
 * whichever extension came first, and stock's shuffle has not been added. The analyzed plan, which
 * lineage and access-control tools read, stays as stock made it.
 */
public final class ChooseWriter extends Rule<LogicalPlan> {
  /** On a command whose logical plan stays as it is. */
  static final TreeNodeTag<WriterChoice> CHOICE = new TreeNodeTag<>("spillway.writerChoice");

  /** AQE would coalesce this few rows into one task, so they go to one without a shuffle. */
  private static final int ROWS_FOR_ONE_TASK = 1000;

  private final SparkSession session;

  ChooseWriter(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Shells.reporting(() -> choose(plan));
  }

  private LogicalPlan choose(LogicalPlan plan) {
    Optional<LogicalPlan> delete = BeforeOptimizer.deleteBehind(plan);
    if (delete.isPresent() && Settings.of(session).write()) {
      return choose(delete.get());
    }
    Optional<RowLevelStatement> rowLevel = RowLevelStatement.of(plan);
    if (rowLevel.isPresent()) {
      if (Settings.of(session).write()) {
        WriterChoice choice = rowLevel.get().choice();
        LogicalPlan guarded = rowLevel.get().guarded(session, choice).plan();
        guarded.setTagValue(CHOICE, choice);
        return guarded;
      }
    } else if (plan instanceof Union multiInsert
        && multiInsert.children().head() instanceof Command) {
      return plan.mapChildren(this::choose);
    } else if (plan instanceof V2WriteCommand command
        && command.table() instanceof DataSourceV2Relation relation) {
      return chooseForInsert(command, relation);
    } else if (plan instanceof ReplaceTableAsSelect) {
      PlannedTable.of(session, plan).ifPresent(table -> ReplaceTableGuard.check(session, table));
    } else if (plan instanceof SaveIntoDataSourceCommand save
        && save.dataSource() instanceof SparkSource stock) {
      return chooseForSave(save, stock);
    }
    return plan;
  }

  private LogicalPlan chooseForSave(SaveIntoDataSourceCommand save, SparkSource stock) {
    Settings settings = Settings.of(session);
    Optional<FileStoreTable> table =
        settings.write() ? PaimonTables.savedTo(save, stock) : Optional.empty();
    if (table.isEmpty()) {
      return save;
    }
    Options options = Options.fromMap(Scala.map(save.options()));
    var write = new DatasetWrite(settings, options, save.mode() == SaveMode.Overwrite);
    WriterChoice choice =
        write.request(session, table.get(), save.query().schema()).choice(settings);
    if (choice instanceof WriterChoice.Columnar) {
      return PlanCopies.withSource(
          save,
          NestedWrite.ofSave(
              table.get(), rows -> write.run(table.get(), rows, CommitProtocol.STATEMENT, null)));
    }
    // This command loses its tags on the way to the planner, and has no EXPLAIN.
    choice.announce();
    FileStoreTable guarded = guardedForStock(table.get(), save.query());
    Consumer<Dataset<Row>> paimons =
        rows ->
            PaimonsWriter.run(
                guarded,
                () ->
                    new WriteIntoPaimonTable(
                            guarded,
                            SaveMode$.MODULE$.transform(save.mode()),
                            rows,
                            options,
                            Option.empty())
                        .run(session));
    return PlanCopies.withSource(save, NestedWrite.ofSave(guarded, paimons));
  }

  private FileStoreTable guardedForStock(FileStoreTable table, LogicalPlan query) {
    Reads reads = PaimonTables.isReadBy(table, query) ? Reads.ROWS : Reads.NOTHING;
    return CommitGuard.forPaimonsWriter(PaimonsWriter.withOneTaskPerBucket(session, table), reads);
  }

  private LogicalPlan chooseForInsert(V2WriteCommand command, DataSourceV2Relation relation) {
    LogicalPlan plan = (LogicalPlan) command;
    if (WriteCommands.writeOf(plan).isPresent()) {
      return plan;
    }
    if (relation.table() instanceof PlannedWrite.Destination destination) {
      return columnar(command, destination.write());
    }
    if (!CatalogWrites.isPaimon(relation.table())) {
      return plan;
    }
    Settings settings = Settings.of(session);
    Optional<WriteRequest> request =
        settings.write()
            ? new CatalogWrites(session, command, relation).request()
            : Optional.empty();
    if (request.isEmpty()) {
      return plan;
    }
    WriterChoice choice = request.get().choice(settings);
    if (choice instanceof WriterChoice.Columnar) {
      return columnar(command, new PlannedWrite(request.get(), CommitProtocol.STATEMENT));
    }
    if (choice instanceof WriterChoice.Refused refused
        && ReplaceTableGuard.isUnderWay(request.get().target().operation())) {
      choice = refused.stock();
    }
    FileStoreTable table = PaimonTables.of(relation.table()).orElse(request.get().target().table());
    LogicalPlan guarded = SinkPlans.withTable(command, guardedForStock(table, command.query()));
    guarded.setTagValue(CHOICE, choice);
    return guarded;
  }

  private static LogicalPlan columnar(V2WriteCommand command, PlannedWrite write) {
    LogicalPlan query = command.query();
    write.takeRowsFrom(query);
    boolean routed = write.placesKeys() || (write.needsShuffle() && !isSmall(query));
    if (write.needsShuffle()) {
      query = routed ? Route.shuffle(query, write) : new Repartition(1, false, query);
    }
    var chosen = new WriteStrategy.Chosen(write, routed);
    // Lineage tools read the optimized plan, so the node says what the write replaces.
    WriteTarget target = write.request().target();
    if (target.overwritten() == null) {
      return WriteCommands.append(command, query, chosen);
    }
    return target.table().coreOptions().dynamicPartitionOverwrite()
        ? WriteCommands.overwritePartitions(command, query, chosen)
        : WriteCommands.overwrite(command, query, chosen);
  }

  private static boolean isSmall(LogicalPlan query) {
    return query instanceof LocalRelation values && values.data().size() <= ROWS_FOR_ONE_TASK;
  }
}
