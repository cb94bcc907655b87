package dev.spillway.spark.sink;

import dev.spillway.changelog.schema.ReusedFieldIds;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.JudgedQuery;
import dev.spillway.spark.input.JudgedQuery.Meaning;
import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.MicroBatch;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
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
  private record Run(TableInput input, RecordedWrite write, CommitJournal journal) {}

  private final Settings settings;
  private final SinkTable target;
  private final Path checkpoint;
  private final JudgedQuery query;
  private final @Nullable Pipeline pipeline;
  private FileStoreTable table;
  private @Nullable Run run;

  /**
   * A sink for one run of a query.
   *
   * @param pipeline null unless the query reads a table's changes
   */
  SpillwaySink(
      Settings settings,
      SinkTable target,
      Path checkpoint,
      JudgedQuery query,
      @Nullable Pipeline pipeline) {
    this.settings = settings;
    this.target = target;
    this.table = target.table();
    this.checkpoint = checkpoint;
    this.query = query;
    this.pipeline = pipeline;
  }

  @Override
  public void addBatch(long batchId, Dataset<Row> data) {
    MicroBatch batch = MicroBatch.of(data);
    LongAccumulator written = data.sparkSession().sparkContext().longAccumulator();
    Dataset<Row> rows = SinkPlans.rowsOf(data, written);
    if (run == null) {
      run = start(batch, rows);
    }
    if (!settings.write() && query.meaning() == Meaning.ROWS) {
      new PaimonSink(
              rows.sparkSession().sqlContext(),
              table,
              Scala.seq(List.of()),
              batch.outputMode(),
              Options.fromMap(batch.options()))
          .addBatch(batchId, run.input().align(rows));
    } else {
      boolean overwrites =
          batch.outputMode().equals(OutputMode.Complete())
              || (pipeline != null && pipeline.replaces());
      var commit =
          new MicroBatchCommit(
              run.journal(), batch.queryId(), batchId, batch.plannedAt(), overwrites);
      if (pipeline == null
          ? commit.finishEarlierRun(table)
          : pipeline.isDone(batchId, commit, table)) {
        LOG.info(
            "Batch {} is already in {}, and is not committed again", batchId, table.fullName());
        // The query's state and watermark advance only if the batch runs.
        rows.queryExecution().toRdd().count();
        written.reset();
      } else {
        write(run, run.input().align(rows), commit, batchId, overwrites);
      }
    }
    SinkPlans.reportOutputRows(data, written.sum());
  }

  private Run start(MicroBatch batch, Dataset<Row> rows) {
    if (pipeline != null) {
      pipeline.open();
    } else {
      WriteOptions.checkSpelling(batch.options());
      CheckWriteOptions.refuseResync(batch.options());
      query.check(batch.options());
    }
    table = target.under(batch.options());
    TableInput input = TableInput.bind(query, rows, table, Options.fromMap(batch.options()));
    if (input.table().schema().id() != table.schema().id()) {
      target.refresh();
    }
    table = input.table();
    var hadoop = rows.sparkSession().sessionState().newHadoopConf();
    return new Run(
        input,
        new RecordedWrite(settings, batch.options(), input),
        new CommitJournal(checkpoint, batch.queryId(), hadoop));
  }

  /** Writes to the table as it is now, so that the batch's compaction keeps every column. */
  private void write(
      Run run, Dataset<Row> rows, MicroBatchCommit commit, long batchId, boolean overwrites) {
    FileStoreTable bound = run.input().table();
    FileStoreTable before = table;
    table = LatestSchema.of(table);
    if (!keyOf(table).equals(keyOf(bound)) || ReusedFieldIds.between(before, table)) {
      throw SinkErrors.tableReplaced(table.fullName());
    }
    run.input().checkRetractions(table);
    Optional<Dataset<Row>> current = TableColumns.carryOver(rows, bound.rowType(), table.rowType());
    Optional<Progress> progress =
        pipeline == null ? Optional.empty() : pipeline.progress(batchId, bound);
    // Otherwise the files keep the old types, and the commit compacts them again with the new.
    run.write()
        .run(
            current.isPresent() ? table : bound,
            current.orElse(rows),
            overwrites,
            progress,
            commit,
            batchId);
  }

  private static List<Integer> keyOf(FileStoreTable table) {
    return table.primaryKeys().stream().map(table.rowType()::getField).map(DataField::id).toList();
  }

  @Override
  public String toString() {
    return "SpillwaySink[" + table.fullName() + "]";
  }
}
