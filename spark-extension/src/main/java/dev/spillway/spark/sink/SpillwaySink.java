package dev.spillway.spark.sink;

import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.MicroBatch;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.sources.PaimonSink;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exactly-once sink. It is a V1 sink so that it can also run Paimon's own writer, which needs
 * stages of its own, and still do the commit itself.
 */
final class SpillwaySink implements Sink {
  private static final Logger LOG = LoggerFactory.getLogger(SpillwaySink.class);

  /** What a query keeps from batch to batch. Spark shows its id and options only to a batch. */
  private record Run(TableInput input, DatasetWrite write, CommitJournal journal) {}

  private final Settings settings;
  private final Path checkpoint;
  private final @Nullable Runnable refreshCatalog;
  private FileStoreTable table;
  private @Nullable Run run;

  /**
   * A sink for one run of a query.
   *
   * @param refreshCatalog makes the catalog forget the table; null if the query gave a path
   */
  SpillwaySink(
      Settings settings,
      FileStoreTable table,
      String checkpoint,
      @Nullable Runnable refreshCatalog) {
    this.settings = settings;
    this.table = table;
    this.checkpoint = new Path(checkpoint);
    this.refreshCatalog = refreshCatalog;
  }

  @Override
  public void addBatch(long batchId, Dataset<Row> data) {
    MicroBatch batch = MicroBatch.of(data);
    LongAccumulator written = data.sparkSession().sparkContext().longAccumulator();
    Dataset<Row> rows = SinkPlans.rowsOf(data, written);
    if (run == null) {
      run = start(batch, rows);
    }
    if (!settings.write() && run.input().changes().isEmpty()) {
      new PaimonSink(
              rows.sparkSession().sqlContext(),
              table,
              Scala.seq(List.of()),
              batch.outputMode(),
              Options.fromMap(batch.options()))
          .addBatch(batchId, run.input().align(rows));
    } else {
      var commit =
          new MicroBatchCommit(
              run.journal(), batch.queryId(), batchId, batch.plannedAt(), overwrites(batch));
      if (commit.finishEarlierRun(table)) {
        LOG.info(
            "Batch {} is already in {}, and is not committed again", batchId, table.fullName());
        // The query's state and watermark advance only if the batch runs.
        rows.queryExecution().toRdd().count();
        written.reset();
      } else {
        write(run, run.input().align(rows), commit, batchId);
      }
    }
    SinkPlans.reportOutputRows(data, written.sum());
  }

  private Run start(MicroBatch batch, Dataset<Row> rows) {
    WriteOptions.checkSpelling(batch.options());
    if (refreshCatalog != null) {
      // Paimon does the same to a table that a query names by path.
      Map<String, String> dynamic = new HashMap<>(batch.options());
      dynamic.remove(CoreOptions.PATH.key());
      table = table.copy(dynamic);
    }
    Options options = Options.fromMap(batch.options());
    TableInput input = TableInput.bind(rows, table, options);
    if (refreshCatalog != null && input.table().schema().id() != table.schema().id()) {
      refreshCatalog.run();
    }
    table = input.table();
    var hadoop = rows.sparkSession().sessionState().newHadoopConf();
    return new Run(
        input,
        new DatasetWrite(settings, options, overwrites(batch)),
        new CommitJournal(checkpoint, batch.queryId(), hadoop));
  }

  /** Writes to the table as it is now, so that the batch's compaction keeps every column. */
  private void write(Run run, Dataset<Row> rows, MicroBatchCommit commit, long batchId) {
    FileStoreTable bound = run.input().table();
    FileStoreTable before = table;
    table = LatestSchema.of(table);
    if (!keyOf(table).equals(keyOf(bound)) || ReusedFieldIds.between(before, table)) {
      throw SinkErrors.tableReplaced(table.fullName());
    }
    run.input().checkRetractions(table);
    Optional<Dataset<Row>> current = TableColumns.carryOver(rows, bound.rowType(), table.rowType());
    // Otherwise the files keep the old types, and the commit compacts them again with the new.
    run.write().run(current.isPresent() ? table : bound, current.orElse(rows), commit, batchId);
  }

  private static List<Integer> keyOf(FileStoreTable table) {
    return table.primaryKeys().stream().map(table.rowType()::getField).map(DataField::id).toList();
  }

  private static boolean overwrites(MicroBatch batch) {
    return batch.outputMode().equals(OutputMode.Complete());
  }

  @Override
  public String toString() {
    return "SpillwaySink[" + table.fullName() + "]";
  }
}
