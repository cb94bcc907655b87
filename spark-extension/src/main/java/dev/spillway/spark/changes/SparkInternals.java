package dev.spillway.spark.changes;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.diff.ChangeReader;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.StructType;

/** What a change read needs beyond Spark's public connector API. The rules supply it. */
public interface SparkInternals extends Serializable {
  StructType schema(SourceTable table, ChangeLayout layout);

  /** A view of the reader's current change, as a row of that schema. */
  Supplier<InternalRow> rows(SourceTable table, ChangeLayout layout, ChangeReader reader);

  Optional<org.apache.paimon.predicate.Predicate> predicate(SourceTable table, Predicate filter);

  /** The live executors, named as preferred locations. */
  List<String> executors();

  /** A directory of this executor, which Spark removes when the executor exits. */
  Path localDirectory();

  /** The text of a checkpoint file. If there is none, it is first written atomically. */
  String readOrCreate(String directory, String name, Supplier<String> text);
}
