package dev.spillway.spark.support;

import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;

/** The table function {@code spillway_status('db.t')}, or {@code ('db')}. It reads no data. */
public final class StatusFunction extends AbstractFunction1<Seq<Expression>, LogicalPlan> {
  private static final String NAME = "spillway_status";
  private static final String USAGE =
      "_FUNC_(name) - Tells, for a Paimon table or for each one in a database, which version of"
          + " each source it holds, and how far that is behind.";
  private static final StructType COLUMNS =
      StructType.fromDDL(
          "table_name STRING, source_name STRING, source_version BIGINT, snapshots_behind BIGINT,"
              + " seconds_behind BIGINT, query STRING, last_method STRING");

  private record Behind(long snapshots, long seconds) {}

  private StatusFunction() {}

  public static void inject(SparkSessionExtensions extensions) {
    var info =
        new ExpressionInfo(
            StatusFunction.class.getName(), null, NAME, USAGE, "", "", "", "", "", "", "");
    extensions.injectTableFunction(
        new Tuple3<>(new FunctionIdentifier(NAME), info, new StatusFunction()));
  }

  @Override
  public LogicalPlan apply(Seq<Expression> arguments) {
    return Shells.reporting(
        () -> report(new NamedTables(NAME).in(SparkSession.active(), arguments)));
  }

  private static LogicalPlan report(List<FileStoreTable> tables) {
    List<Row> rows = new ArrayList<>();
    for (FileStoreTable table : tables) {
      for (Feeder feeder : SourceRecord.of(table).feeders()) {
        feeder.sources().forEach(source -> rows.add(row(table, feeder, source)));
      }
    }
    List<Attribute> columns = List.copyOf(Scala.list(DataTypeUtils.toAttributes(COLUMNS)));
    return LocalRelation.fromExternalRows(Scala.seq(columns), Scala.seq(rows));
  }

  private static Row row(FileStoreTable table, Feeder feeder, SourceVersion source) {
    var snapshots =
        new SnapshotManager(table.fileIO(), source.directory(table), source.branch(), null, null);
    Optional<Behind> behind = behind(snapshots, source.position());
    return RowFactory.create(
        table.fullName(),
        source.name(),
        source.position().snapshot(),
        behind.map(Behind::snapshots).orElse(null),
        behind.map(Behind::seconds).orElse(null),
        feeder.properties().get("query"),
        feeder.properties().get("method"));
  }

  /** Empty if the source is gone, or its history no longer leads on from this position. */
  private static Optional<Behind> behind(SnapshotManager source, Position held) {
    long latest = Objects.requireNonNullElse(source.latestSnapshotId(), 0L);
    boolean replaced =
        !held.identity().isEmpty()
            && source.snapshotExists(held.snapshot())
            && !held.identity().equals(History.identity(source.snapshot(held.snapshot())));
    if (replaced || latest < held.snapshot()) {
      return Optional.empty();
    }
    long unread = held.snapshot() + (held.loading() ? 0 : 1);
    if (unread > latest) {
      return Optional.of(new Behind(0, 0));
    }
    Snapshot oldest =
        source.snapshotExists(unread) ? source.snapshot(unread) : source.earliestSnapshot();
    long age = System.currentTimeMillis() - Objects.requireNonNull(oldest).timeMillis();
    return Optional.of(new Behind(latest - unread + 1, Math.max(0, age / 1000)));
  }
}
