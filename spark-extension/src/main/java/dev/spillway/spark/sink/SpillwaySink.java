package dev.spillway.spark.sink;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.MicroBatch;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import dev.spillway.spark.write.WriterChoice;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.spark.sources.PaimonSink;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.streaming.OutputMode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * The exactly-once sink. It is a V1 sink so that it can also run stock's writer, which needs stages
 * of its own, and still do the commit itself.
 */
final class SpillwaySink implements Sink {
  private static final Logger LOG = LoggerFactory.getLogger(SpillwaySink.class);

  private final SparkSession session;
  private final Settings settings;
  private final boolean fromCatalog;
  private final Path checkpoint;
  private FileStoreTable table;
  private @Nullable CommitJournal journal;
  private boolean started;
  private boolean announced;

  SpillwaySink(
      SparkSession session,
      Settings settings,
      FileStoreTable table,
      boolean fromCatalog,
      String checkpoint) {
    this.session = session;
    this.settings = settings;
    this.table = table;
    this.fromCatalog = fromCatalog;
    this.checkpoint = new Path(checkpoint);
  }

  @Override
  public void addBatch(long batchId, Dataset<Row> data) {
    MicroBatch query = MicroBatch.of(data);
    if (fromCatalog && !started) {
      table = withOptions(table, query.options());
    }
    started = true;

    Dataset<Row> rows = PaimonUtils.createNewDataFrame(data);
    if (fromCatalog) {
      rows = inTableOrder(rows);
    }
    if (!settings.write()) {
      addToStockSink(batchId, rows, query);
      return;
    }
    if (journal == null) {
      journal =
          new CommitJournal(checkpoint, query.queryId(), session.sessionState().newHadoopConf());
    }

    var commit = new MicroBatchCommit(journal, query.queryId(), batchId, query.plannedAt());
    if (commit.isAlreadyIn(table)) {
      LOG.info("Batch {} is already in {}, and is not committed again", batchId, table.fullName());
      // The query's state and watermark advance only if the batch runs.
      data.queryExecution().toRdd().count();
    } else {
      write(batchId, rows, query, commit);
    }
  }

  private void write(long batchId, Dataset<Row> rows, MicroBatch query, CommitProtocol commit) {
    WriteTarget target =
        query.outputMode().equals(OutputMode.Complete())
            ? WriteTarget.overwrite(table, Map.of())
            : WriteTarget.append(table);
    var request = new WriteRequest(rows.sparkSession(), target, rows.schema(), optionsOf(query));
    WriterChoice choice = request.choice(settings);
    if (choice instanceof WriterChoice.Columnar) {
      new PlannedWrite(request, commit).execute(rows.queryExecution().analyzed());
      return;
    }
    boolean commitsByItself =
        table.bucketMode() == BucketMode.POSTPONE_MODE
            && table.coreOptions().postponeBatchWriteFixedBucket();
    if (!announced) {
      choice.announce();
      if (commitsByItself) {
        LOG.warn("A replayed batch may reach {} twice: it has postpone buckets", table.fullName());
      }
      announced = true;
    }
    if (commitsByItself) {
      addToStockSink(batchId, rows, query);
    } else {
      writeWithStock(batchId, rows, request.mergeSchema(), commit);
    }
  }

  private static void writeWithStock(
      long batchId, Dataset<Row> rows, WriteTarget target, CommitProtocol commit) {
    var writer = new PaimonSparkWriter(target.table(), false, Option.apply(batchId));
    if (target.overwritten() != null) {
      writer.withOverwrite(new HashMap<>(target.overwritten()));
    }
    Seq<CommitMessage> messages = writer.write(rows);
    commit.commit(
        target.table(),
        Scala.list(messages),
        () -> {
          target.commit(commit.commitUser(target.table().coreOptions()), Scala.list(messages));
          writer.postCommit(messages);
        });
  }

  private void addToStockSink(long batchId, Dataset<Row> rows, MicroBatch query) {
    new PaimonSink(
            session.sqlContext(), table, Scala.seq(List.of()), query.outputMode(), optionsOf(query))
        .addBatch(batchId, rows);
  }

  /** Columns go by position, as in stock's sink, unless they are the table's in another order. */
  private Dataset<Row> inTableOrder(Dataset<Row> rows) {
    var sameName = session.sessionState().conf().resolver();
    List<String> wanted = table.rowType().getFieldNames();
    String[] given = rows.columns();
    boolean permuted =
        given.length == wanted.size()
            && !wanted.equals(List.of(given))
            && wanted.stream()
                .allMatch(
                    name ->
                        Arrays.stream(given).anyMatch(it -> (Boolean) sameName.apply(it, name)));
    return permuted
        ? rows.select(
            wanted.stream()
                .map(name -> new Column(QuotingUtils.quoteIdentifier(name)))
                .toArray(Column[]::new))
        : rows;
  }

  /** Stock does the same to a table that a query names by path. */
  private static FileStoreTable withOptions(FileStoreTable table, Map<String, String> options) {
    Map<String, String> dynamic = new HashMap<>(options);
    dynamic.remove(CoreOptions.PATH.key());
    return table.copy(dynamic);
  }

  private static Options optionsOf(MicroBatch query) {
    return Options.fromMap(query.options());
  }

  @Override
  public String toString() {
    return "SpillwaySink[" + table.fullName() + "]";
  }
}
