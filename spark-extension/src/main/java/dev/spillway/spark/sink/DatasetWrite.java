package dev.spillway.spark.sink;

import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PaimonsWriter;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteCommitter;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.WriterChoice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Writes rows that have a table's columns, with the columnar writer or else with Paimon's own. */
public final class DatasetWrite {
  private final Settings settings;
  private final Options options;
  private final boolean overwrites;
  private boolean announced;

  public DatasetWrite(Settings settings, Options options, boolean overwrites) {
    this.settings = settings;
    this.options = options;
    this.overwrites = overwrites;
  }

  public WriteRequest request(SparkSession session, FileStoreTable table, StructType input) {
    WriteTarget target =
        overwrites ? WriteTarget.overwrite(table, Map.of()) : WriteTarget.append(table);
    return new WriteRequest(session, target, input, options);
  }

  /**
   * Writes and commits.
   *
   * @param batchId that of a micro-batch, or null for a statement
   */
  public void run(
      FileStoreTable table, Dataset<Row> rows, CommitProtocol protocol, @Nullable Long batchId) {
    WriteRequest request = request(rows.sparkSession(), table, rows.schema());
    if (settings.write()) {
      WriterChoice choice = request.choice(settings);
      if (choice instanceof WriterChoice.Columnar) {
        var write = new PlannedWrite(request, protocol);
        if (batchId == null) {
          write.execute(rows.queryExecution().analyzed());
        } else {
          write.executeMicroBatch(rows.queryExecution().analyzed());
        }
        return;
      }
      if (!announced) {
        choice.announce();
        announced = true;
      }
    }
    runPaimonsWriter(request.target(), ChangeInput.sortedForPaimon(rows, table), protocol, batchId);
  }

  private void runPaimonsWriter(
      WriteTarget target, Dataset<Row> rows, CommitProtocol protocol, @Nullable Long batchId) {
    FileStoreTable table = PaimonsWriter.withOneTaskPerBucket(rows.sparkSession(), target.table());
    boolean commitsByItself = target.writesPostponeToRealBuckets();
    if (commitsByItself) {
      String user = protocol.commitUser(table.coreOptions());
      table =
          CommitGuard.forPaimonsWriter(
              table.copy(Map.of(CoreOptions.COMMIT_USER_PREFIX.key(), user)),
              CommitGuard.Reads.NOTHING);
    }
    var writer = new PaimonSparkWriter(table, false, Option.apply(batchId));
    if (overwrites) {
      writer.withOverwrite(new HashMap<>());
    }
    var committer =
        new WriteCommitter(target, protocol, files -> writer.postCommit(Scala.seq(files)));
    List<CommitMessage> messages = Scala.list(writer.write(rows));
    if (commitsByItself) {
      protocol.commit(
          table,
          messages,
          () ->
              GuardedTables.committing(
                  () -> writer.commit(Scala.seq(messages), target.operation())));
    } else {
      committer.commit(messages);
    }
  }
}
