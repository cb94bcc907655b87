package dev.spillway.spark.write;

import dev.spillway.arrow.support.Fallback;
import dev.spillway.arrow.support.TableSupport;
import java.util.Optional;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.spark.write.PaimonWriteOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A write as the user asked for it, whichever way it came in, before a writer is chosen. */
public record WriteRequest(
    SparkSession session, WriteTarget target, StructType input, Options options) {
  private static final SchemaEvolutionHelper$ EVOLUTION = SchemaEvolutionHelper$.MODULE$;

  public WriteRequest {
    // CTAS and RTAS name themselves through an option.
    String operation = options.get(PaimonWriteOptions.OPERATION_OPTION());
    if (operation != null) {
      target = target.withOperation(Operation.valueOf(operation));
    }
  }

  /** The reason why stock Paimon must write this, if any. It changes nothing. */
  public Optional<Fallback> fallback() {
    FileStoreTable table =
        mergesSchema() ? evolvedInMemory().getOrElse(target::table) : target.table();
    return TableSupport.check(table).or(() -> checkInput(table));
  }

  Optional<Fallback> checkInput(FileStoreTable table) {
    return InputSupport.check(input, table.rowType(), mergesSchema());
  }

  /** Stores the merged schema, where the write asks for one, and returns the table to write. */
  public WriteTarget mergeSchema() {
    if (!mergesSchema()) {
      return target;
    }
    FileStoreTable table = target.table();
    boolean stored = EVOLUTION.commitSchemaEvolution(table, input, session, options);
    // If nothing was stored, an earlier micro-batch or another writer may have merged the same.
    return stored || evolvedInMemory().isDefined()
        ? target.withTable(table.copyWithLatestSchema())
        : target;
  }

  private boolean mergesSchema() {
    return EVOLUTION.mergeSchemaEnabled(options);
  }

  private Option<FileStoreTable> evolvedInMemory() {
    return EVOLUTION.evolvedTableInMemory(target.table(), input, session, options);
  }
}
