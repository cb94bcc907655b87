package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.route.BucketSource;
import dev.spillway.arrow.route.InputLayout;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.shuffle.ShufflePlan;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.paimon.PaimonTables;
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
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** A write that the columnar writer has accepted. Planning it has no effect on the table. */
public final class PlannedWrite {
  private final WriteRequest request;
  private final CommitProtocol protocol;
  private final Optional<Clustering> clustering;
  private @Nullable CommitGuard guard;
  private @Nullable WriteCommitter started;
  private @Nullable ShufflePlan shuffle;
  private @Nullable Routing routing;

  /** In the order that the table's options ask for. */
  public PlannedWrite(WriteRequest request, CommitProtocol protocol) {
    this(request, protocol, Clustering.ofWrites(request.target().table()));
  }

  public PlannedWrite(
      WriteRequest request, CommitProtocol protocol, Optional<Clustering> clustering) {
    this.clustering = clustering;
    this.request = request;
    this.protocol = protocol;
  }

  public WriteRequest request() {
    return request;
  }

  /** Call it before the query's scans are planned, in case one of them reads the target. */
  public synchronized void takeRowsFrom(LogicalPlan query) {
    FileStoreTable table = request.target().table();
    if (guard == null && PaimonTables.isReadBy(table, query)) {
      guard = CommitGuard.of(table, CommitGuard.Reads.ROWS);
    }
  }

  /** Starts the write, on the first call. Both sides of a shuffle call this, and must agree. */
  public synchronized WriteCommitter start() {
    if (started == null) {
      WriteTarget target = request.mergeSchema();
      FileStoreTable table = target.table();
      Optional<Refusal> mismatch = request.checkInput(table);
      if (mismatch.isPresent()) {
        throw WriteErrors.schemaChanged(table.fullName(), mismatch.get());
      }
      started =
          new WriteCommitter(
              target,
              guard == null ? CommitGuard.of(table, CommitGuard.Reads.NOTHING) : guard,
              protocol,
              messages -> PaimonSparkWriter.apply(table).postCommit(Scala.seq(messages)));
    }
    return started;
  }

  /** How the tasks of the started write find each row's slot. */
  public synchronized Routing routing() {
    if (routing == null) {
      TaskSpec spec = start().spec();
      FileStoreTable table = spec.table();
      ShufflePlan plan = shuffle == null ? ShufflePlan.ofOneTask(table, engine()) : shuffle;
      routing =
          new Routing(
              InputLayout.of(table.rowType(), List.of(request.input().fieldNames())),
              BucketSource.of(table, spec.overwrite(), plan.assigners(), plan.indexShares()),
              clustering.map(Clustering::order).orElse(null));
    }
    return routing;
  }

  /**
   * Whether all rows of one partition and bucket, or of one range of a sort, must meet in one task.
   */
  public boolean needsShuffle() {
    if (clustering.isPresent()) {
      return clustering.get().global();
    }
    FileStoreTable table = request.target().table();
    return table.bucketMode() != BucketMode.BUCKET_UNAWARE
        || (!table.partitionKeys().isEmpty()
            && table.coreOptions().partitionSinkStrategy() == PartitionSinkStrategy.HASH);
  }

  /** Whether even a few rows must meet the table's keys in a shuffle, to find their buckets. */
  public boolean placesKeys() {
    return request.target().table().bucketMode() == BucketMode.KEY_DYNAMIC;
  }

  /** Settles the shuffle on the first call. A write that never calls this has none. */
  public synchronized ShufflePlan shuffle() {
    if (shuffle == null) {
      WriteTarget target = request.target();
      shuffle = ShufflePlan.of(target.table(), target.overwritten() != null, engine());
    }
    return shuffle;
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

  /**
   * The same on a stream's own session, in which Spark turns adaptive execution off. Without it,
   * the few new keys of a micro-batch would open a dynamic bucket for each shuffle partition.
   */
  public void executeMicroBatch(LogicalPlan query) {
    SparkSession session = request.session();
    String adaptive = SQLConf.ADAPTIVE_EXECUTION_ENABLED().key();
    String before = session.conf().get(adaptive);
    if ((request.target().table().bucketMode() == BucketMode.HASH_DYNAMIC || placesKeys())
        && ShufflePlan.leavesMostTasksIdle(engine())) {
      session.conf().set(adaptive, session.sparkContext().conf().getBoolean(adaptive, true));
    }
    try {
      execute(query);
    } finally {
      session.conf().set(adaptive, before);
    }
  }

  @Override
  public String toString() {
    return request.target()
        + clustering.map(it -> ", by " + it.order().strategy() + it.order().columns()).orElse("");
  }

  private ShufflePlan.Engine engine() {
    SQLConf conf = SQLConf.get();
    return new ShufflePlan.Engine(
        conf.numShufflePartitions(),
        request.session().sparkContext().defaultParallelism(),
        conf.adaptiveExecutionEnabled());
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
