package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.shim.CheckpointFiles;
import dev.spillway.spark.shim.Scala;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.spark.SparkV2FilterConverter;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.ExecutorCacheTaskLocation;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.BlockManager;

/** {@link SparkInternals} as Spark 4.0 and Paimon's connector for it have them. */
public final class Spark40Internals implements SparkInternals {
  private static final long serialVersionUID = 1L;

  /** Present on the driver only. */
  private final transient SparkSession session;

  public Spark40Internals(SparkSession session) {
    this.session = session;
  }

  @Override
  public StructType schema(SourceTable table, ChangeLayout layout) {
    return ChangeRows.schema(table, layout);
  }

  @Override
  public Supplier<InternalRow> rows(SourceTable table, ChangeLayout layout, ChangeReader reader) {
    return new ChangeRows(table, layout, reader);
  }

  @Override
  public Optional<org.apache.paimon.predicate.Predicate> predicate(
      SourceTable table, Predicate filter) {
    return Scala.optional(
        new SparkV2FilterConverter(table.schema().logicalRowType()).convert(filter, true));
  }

  @Override
  public List<String> executors() {
    BlockManager driver = SparkEnv.get().blockManager();
    return Scala.list(driver.master().getPeers(driver.blockManagerId())).stream()
        .map(peer -> new ExecutorCacheTaskLocation(peer.host(), peer.executorId()).toString())
        .toList();
  }

  @Override
  public Path localDirectory() {
    File[] directories = SparkEnv.get().blockManager().diskBlockManager().localDirs();
    return directories[TaskContext.getPartitionId() % directories.length].toPath();
  }

  @Override
  public String readOrCreate(String directory, String name, Supplier<String> text) {
    var file = new org.apache.hadoop.fs.Path(directory, name);
    Configuration hadoop = session.sessionState().newHadoopConf();
    var files = new CheckpointFiles(file.getParent(), hadoop);
    try {
      if (!files.exists(file)) {
        files.createDirectory();
        files.create(file, text.get().getBytes(StandardCharsets.UTF_8));
      }
      return new String(files.read(file), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
