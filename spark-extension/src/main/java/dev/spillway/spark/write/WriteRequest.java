package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.spark.write.PaimonWriteOptions;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A write as the user asked for it, whichever way it came in, before a writer is chosen. */
public record WriteRequest(
    SparkSession session, WriteTarget target, StructType input, Options options) {
  private static final SchemaEvolutionHelper$ EVOLUTION = SchemaEvolutionHelper$.MODULE$;
  private static final Set<Operation> ROW_LEVEL =
      Set.of(Operation.DELETE, Operation.UPDATE, Operation.MERGE);

  public WriteRequest {
    // CTAS and RTAS name themselves through an option.
    String operation = options.get(PaimonWriteOptions.OPERATION_OPTION());
    if (operation != null) {
      target = target.withOperation(Operation.valueOf(operation));
    }
  }

  /** Who writes this. Asking changes nothing. */
  public WriterChoice choice(Settings settings) {
    return WriterChoice.of(settings, target.table(), reasonsForStock());
  }

  private List<Refusal> reasonsForStock() {
    FileStoreTable table =
        mergesSchema() ? evolvedInMemory().getOrElse(target::table) : target.table();
    return Stream.of(
            TableSupport.reasons(table, target.overwritten() != null),
            overwriteReasons(),
            inputReasons(table))
        .flatMap(List::stream)
        .toList();
  }

  private List<Refusal> overwriteReasons() {
    Map<String, String> partition = target.overwritten();
    FileStoreTable table = target.table();
    if (table.bucketMode() != BucketMode.KEY_DYNAMIC
        || partition == null
        || (partition.isEmpty() && !table.coreOptions().dynamicPartitionOverwrite())) {
      return List.of();
    }
    return List.of(
        new Refusal(
            Refusal.Reason.BUCKET_MODE,
            "it overwrites some partitions of a table whose keys can move between them",
            "DELETE those partitions' rows, and then INSERT INTO the table."));
  }

  Optional<Refusal> checkInput(FileStoreTable table) {
    return inputReasons(table).stream().findFirst();
  }

  private List<Refusal> inputReasons(FileStoreTable table) {
    return InputSupport.reasons(input, table.rowType(), mergesSchema());
  }

  /** Stores the merged schema, where the write asks for one, and returns the table to write. */
  public WriteTarget mergeSchema() {
    if (!mergesSchema()) {
      return target;
    }
    FileStoreTable table = target.table();
    boolean stored =
        EVOLUTION.commitSchemaEvolution(table, InputSupport.values(input), session, options);
    // If nothing was stored, an earlier micro-batch or another writer may have merged the same.
    return stored || evolvedInMemory().isDefined()
        ? target.withTable(table.copyWithLatestSchema())
        : target;
  }

  /** A row-level command has the table's columns: Paimon merged a MERGE's schema in analysis. */
  private boolean mergesSchema() {
    return !ROW_LEVEL.contains(target.operation()) && EVOLUTION.mergeSchemaEnabled(options);
  }

  private Option<FileStoreTable> evolvedInMemory() {
    return EVOLUTION.evolvedTableInMemory(
        target.table(), InputSupport.values(input), session, options);
  }
}
