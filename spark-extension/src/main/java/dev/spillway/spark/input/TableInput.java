package dev.spillway.spark.input;

import dev.spillway.spark.commit.LatestSchema;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** How the columns of one query go into one version of a table. */
public record TableInput(
    FileStoreTable table, Optional<ChangeInput> changes, boolean byName, boolean mergesSchema) {
  private static final SchemaEvolutionHelper$ EVOLUTION = SchemaEvolutionHelper$.MODULE$;

  /**
   * Binds a query to the table, and stores the merged schema if the options ask for one. A refusal
   * comes before that.
   */
  public static TableInput bind(Dataset<Row> query, FileStoreTable table, Options options) {
    Optional<ChangeInput> changes = ChangeInput.of(query.schema(), table);
    StructType values = changes.map(it -> it.values(query)).orElseGet(query::schema);
    boolean merges = EVOLUTION.mergeSchemaEnabled(options);
    FileStoreTable merged =
        merges
            ? EVOLUTION
                .evolvedTableInMemory(table, values, query.sparkSession(), options)
                .getOrElse(() -> table)
            : table;
    Function<FileStoreTable, TableInput> into =
        version ->
            new TableInput(
                version,
                changes,
                changes.isPresent() || ColumnOrder.isByName(values, version),
                merges);
    TableInput planned = into.apply(merged);
    planned.checkRetractions(merged);
    if (merged.rowType().equals(table.rowType())) {
      return planned;
    }
    // Columns that do not fit must fail before the schema is stored.
    planned.align(query);
    EVOLUTION.commitSchemaEvolution(table, values, query.sparkSession(), options);
    return into.apply(LatestSchema.of(table));
  }

  /** A batch of the query, with the table's columns. */
  public Dataset<Row> align(Dataset<Row> rows) {
    if (changes.isPresent()) {
      return changes.get().forWriter(rows, table, mergesSchema);
    }
    return byName ? TableColumns.byName(rows, table, List.of(), mergesSchema) : rows;
  }

  /** Fails if these are changes, and this version of the table cannot take them. */
  public void checkRetractions(FileStoreTable version) {
    changes.ifPresent(input -> Retractions.check(input, version));
  }
}
