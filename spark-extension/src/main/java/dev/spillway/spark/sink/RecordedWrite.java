package dev.spillway.spark.sink;

import dev.spillway.CommitConflictException;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceRecord.Mode;
import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.write.CommitProtocol;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a query's batches, each with what its target's {@link SourceRecord} must say of it. */
final class RecordedWrite {
  private static final Logger LOG = LoggerFactory.getLogger(RecordedWrite.class);

  /** Streams that share a table race all the time, which is no reason to stop one. */
  private static final int ATTEMPTS = 10;

  private final TableInput input;
  private final Duration retention;
  private final DatasetWrite append;
  private final DatasetWrite overwrite;

  RecordedWrite(Settings settings, Map<String, String> options, TableInput input) {
    this.input = input;
    this.retention = WriteOptions.get(WriteOptions.LATE_EVENT_RETENTION, options);
    this.append = new DatasetWrite(settings, Options.fromMap(options), false);
    this.overwrite = new DatasetWrite(settings, Options.fromMap(options), true);
  }

  /**
   * Writes and commits rows that have the table's columns.
   *
   * @param batchId that of a micro-batch, or null for a statement
   */
  void run(
      FileStoreTable target,
      Dataset<Row> rows,
      boolean overwrites,
      Optional<Progress> progress,
      CommitProtocol protocol,
      @Nullable Long batchId) {
    FileStoreTable table = input.isChanges() ? TableColumns.withoutDefaults(target) : target;
    DatasetWrite writer = overwrites ? overwrite : append;
    boolean ordersEvents = input.hasOwnOrder() && !retention.isZero();
    if (progress.isEmpty() && !ordersEvents) {
      writer.run(table, rows, protocol, batchId);
      return;
    }
    CommitProtocol checked = new Checked(protocol, () -> progress.ifPresent(Progress::checkJoins));
    for (int attempt = 1; ; attempt++) {
      SourceRecord record = SourceRecord.of(table);
      Optional<Feeder> entry = progress.map(it -> it.after(record));
      LateEvents events = ordersEvents ? new LateEvents(table, input, record, overwrites) : null;
      Consumer<Dataset<Row>> commit =
          kept ->
              record.commit(
                  now -> {
                    entry.ifPresent(next -> record.checkUnchanged(next.id(), now));
                    return Stream.concat(
                            entry.stream(), Stream.ofNullable(events).map(it -> it.after(now)))
                        .toList();
                  },
                  overwrites ? Mode.OVERWRITE : Mode.SHARED,
                  guarded -> writer.run(guarded, kept, checked, batchId));
      try {
        if (events == null) {
          commit.accept(rows);
        } else {
          events.withoutOutdated(rows, commit);
          events.forgetOlderThan(retention);
        }
        progress.ifPresent(it -> it.committed(entry.orElseThrow()));
        return;
      } catch (RuntimeException failure) {
        if (attempt == ATTEMPTS
            || ExceptionUtils.findThrowable(failure, CommitConflictException.class).isEmpty()) {
          throw failure;
        }
        LOG.info("Another writer overtook it in {}, so this batch runs again", table.name());
      }
    }
  }

  /** Fails before the commit begins, while the write can still delete its files. */
  private record Checked(CommitProtocol protocol, Runnable check) implements CommitProtocol {
    @Override
    public String commitUser(CoreOptions options) {
      return protocol.commitUser(options);
    }

    @Override
    public boolean isFullCompactionDue(int deltaCommits) {
      return protocol.isFullCompactionDue(deltaCommits);
    }

    @Override
    public void commit(FileStoreTable table, List<CommitMessage> messages, Runnable paimonCommit) {
      check.run();
      protocol.commit(table, messages, paimonCommit);
    }
  }
}
