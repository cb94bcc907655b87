package dev.spillway.spark.write.rowlevel;

import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.commit.CommitGuard;
import dev.spillway.spark.commit.GuardedTables;
import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.Clustering;
import dev.spillway.spark.write.CommitProtocol;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.WriteRequest;
import dev.spillway.spark.write.WriteTarget;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.PaimonRowLevelCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Data files of the columnar writer that Paimon will commit, together with the removal of the rows
 * that they replace. Closing deletes them, unless that commit may have got in.
 */
public final class StagedFiles implements CommitProtocol, AutoCloseable {
  private final SparkSession session;
  private final FileStoreTable table;
  private final Operation operation;
  private final List<CommitMessage> written = new ArrayList<>();
  private final CommitGuard guard;
  private List<CommitMessage> removal = List.of();

  StagedFiles(SparkSession session, FileStoreTable table, Operation operation) {
    this.session = session;
    // A compaction would rewrite the very files that the statement removes or marks.
    this.table = table.copy(Map.of(CoreOptions.WRITE_ONLY.key(), "true"));
    this.operation = operation;
    this.guard = GuardedTables.guardOf(table, CommitGuard.class).orElseThrow();
  }

  /** For rows that only move to other files. */
  public static StagedFiles forCarriedRows(SparkSession session, FileStoreTable table) {
    return new StagedFiles(session, TableColumns.withoutDefaults(table), Operation.WRITE);
  }

  /** A relation's rows exactly as they are stored, in the form that {@link #write} takes. */
  public LogicalPlan carriedRows(DataSourceV2Relation relation) {
    DataSourceV2Relation stored =
        PlanCopies.withColumns(
            relation, new CharColumns(relation).asStored(), relation.identifier());
    if (!table.coreOptions().rowTrackingEnabled()) {
      return stored;
    }
    LogicalPlan scan = stored.withMetadataColumns();
    return Rows.select(
        Rows.with(
            Rows.columns(table, scan),
            Rows.named(Rows.ROW_ID, scan),
            Rows.named(Rows.SEQUENCE, scan)),
        Rows.names(table, Rows.ROW_ID, Rows.SEQUENCE),
        scan);
  }

  /** Writes the table's columns, and the row id and sequence number if those follow them. */
  public void write(LogicalPlan rows) {
    Optional<Clustering> clustering = Clustering.ofWrites(table);
    if (clustering.isEmpty()) {
      write(rows, clustering);
      return;
    }
    // A sort runs its query twice, to sample it, which would count the statement's rows twice.
    try (var stored = StoredRows.of(session, rows)) {
      write(stored.scan(), clustering);
    }
  }

  /** The same in an order of the caller's. */
  public void write(LogicalPlan rows, Optional<Clustering> clustering) {
    Rows.requireLatestColumns(table);
    boolean tracked = rows.output().size() > table.rowType().getFieldCount();
    WriteTarget target = WriteTarget.append(tracked ? withTrackingColumns() : table);
    var request =
        new WriteRequest(session, target.withOperation(operation), rows.schema(), new Options());
    new PlannedWrite(request, this, clustering).execute(rows);
  }

  long rows() {
    return written.stream()
        .flatMap(message -> ((CommitMessageImpl) message).newFilesIncrement().newFiles().stream())
        .mapToLong(DataFileMeta::rowCount)
        .sum();
  }

  void commitWith(PaimonRowLevelCommand command, List<CommitMessage> removal) {
    this.removal = removal;
    commitBy(
        files ->
            command
                .writer()
                .commit(
                    Scala.seq(Stream.concat(files.stream(), removal.stream()).toList()),
                    operation));
  }

  public void commitBy(Consumer<List<CommitMessage>> paimon) {
    GuardedTables.committing(() -> paimon.accept(written));
  }

  @Override
  public void close() {
    if (!guard.mayHaveCommitted()) {
      UncommittedFiles.delete(table, written);
      UncommittedFiles.delete(table, removal);
    }
  }

  @Override
  public String commitUser(CoreOptions options) {
    return STATEMENT.commitUser(options);
  }

  @Override
  public boolean isFullCompactionDue(int deltaCommits) {
    return false;
  }

  @Override
  public void commit(FileStoreTable target, List<CommitMessage> messages, Runnable paimonCommit) {
    written.addAll(messages);
  }

  /** The table as its rewritten files see it. */
  private FileStoreTable withTrackingColumns() {
    // With the option, Paimon would add the two columns a second time.
    Map<String, String> options = new HashMap<>(table.schema().options());
    options.remove(CoreOptions.ROW_TRACKING_ENABLED.key());
    return Rows.redefined(
        table,
        SpecialFields.rowTypeWithRowTracking(table.rowType(), false, true).getFields(),
        options);
  }
}
