package dev.spillway.spark.write;

import dev.spillway.arrow.support.Fallback;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions.PartitionSinkStrategy;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** A write that the columnar writer has accepted. Planning it has no effect on the table. */
public final class PlannedWrite {
  private static final int TASKS_PER_CORE = 2;

  private final WriteRequest request;
  private final CommitProtocol protocol;
  private @Nullable WriteCommitter started;

  public PlannedWrite(WriteRequest request, CommitProtocol protocol) {
    this.request = request;
    this.protocol = protocol;
  }

  /** Starts the write, on the first call. Both sides of a shuffle call this, and must agree. */
  public synchronized WriteCommitter start() {
    if (started == null) {
      WriteTarget target = request.mergeSchema();
      FileStoreTable table = target.table();
      Optional<Fallback> mismatch = request.checkInput(table);
      if (mismatch.isPresent()) {
        throw WriteErrors.schemaChanged(table.fullName(), mismatch.get());
      }
      started =
          new WriteCommitter(
              target,
              protocol,
              messages -> PaimonSparkWriter.apply(table).postCommit(Scala.seq(messages)));
    }
    return started;
  }

  /** Whether all rows of one partition and bucket must meet in one task. */
  public boolean needsShuffle() {
    FileStoreTable table = request.target().table();
    return table.bucketMode() == BucketMode.HASH_FIXED
        || (!table.partitionKeys().isEmpty()
            && table.coreOptions().partitionSinkStrategy() == PartitionSinkStrategy.HASH);
  }

  /** The most tasks that a shuffle can keep busy. */
  public int maxUsefulTasks() {
    FileStoreTable table = request.target().table();
    return table.partitionKeys().isEmpty() ? table.coreOptions().bucket() : Integer.MAX_VALUE;
  }

  /**
   * Whether this many tasks are better left unmerged. AQE sees only the shuffled bytes, but a few
   * rows may set off the compaction of a whole bucket. Many more tasks than cores are mostly idle.
   */
  public boolean needsEveryTask(int tasks) {
    FileStoreTable table = request.target().table();
    return !table.primaryKeys().isEmpty()
        && !table.coreOptions().writeOnly()
        && tasks <= TASKS_PER_CORE * request.session().sparkContext().defaultParallelism();
  }

  /** Whether the tasks fail on a null in this column, so that the plan need not check. */
  public boolean rejectsNull(int column) {
    List<DataField> fields = request.target().table().rowType().getFields();
    return column < fields.size()
        && !fields.get(column).type().isNullable()
        && fields.get(column).defaultValue() == null;
  }

  /** Writes a query as a statement of its own, for the ways in that give rules no V2 command. */
  public void execute(LogicalPlan query) {
    var relation =
        DataSourceV2Relation.create(new Destination(this), Option.empty(), Option.empty());
    var command = AppendData.byPosition(relation, query, Scala.immutable(Map.of()));
    request
        .session()
        .sessionState()
        .executePlan(command, CommandExecutionMode.ALL())
        .assertCommandExecuted();
  }

  @Override
  public String toString() {
    return request.target().toString();
  }

  /** Carries a write past the analyzer, which would resolve the columns of a Paimon table anew. */
  public record Destination(PlannedWrite write) implements Table {
    @Override
    public String name() {
      return write.request.target().table().fullName();
    }

    @Override
    @SuppressWarnings("deprecation") // Spark 4.0 still requires it.
    public StructType schema() {
      return write.request.input();
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_WRITE, TableCapability.ACCEPT_ANY_SCHEMA);
    }
  }
}
