package dev.spillway.spark.input;

import static org.apache.spark.sql.functions.lit;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.JudgedQuery.Meaning;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.commands.SchemaEvolutionHelper$;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** How the columns of one query go into one version of a table. */
public final class TableInput {
  private static final SchemaEvolutionHelper$ EVOLUTION = SchemaEvolutionHelper$.MODULE$;

  private final FileStoreTable table;
  private final JudgedQuery query;
  private final StructType given;
  private final boolean mergesSchema;
  private final Optional<ChangeInput> changes;

  private TableInput(FileStoreTable table, JudgedQuery query, boolean mergesSchema) {
    this.table = table;
    this.query = query;
    this.given = query.plan().schema();
    this.mergesSchema = mergesSchema;
    this.changes =
        switch (query.meaning()) {
          case EVENTS, CHANGES -> ChangeInput.of(given, table);
          case ROWS, DERIVED_ROWS -> Optional.empty();
        };
  }

  /**
   * Binds a query to the table, and stores the merged schema if the options ask for one. A refusal
   * comes before that.
   *
   * @param rows a batch of the query
   */
  public static TableInput bind(
      JudgedQuery query, Dataset<Row> rows, FileStoreTable table, Options options) {
    boolean merges = mergesSchema(options);
    StructType values =
        query.meaning() == Meaning.ROWS
            ? rows.schema()
            : ValueColumns.of(rows.schema(), table, merges).in(rows.schema());
    FileStoreTable merged =
        merges
            ? EVOLUTION
                .evolvedTableInMemory(table, values, rows.sparkSession(), options)
                .getOrElse(() -> table)
            : table;
    var planned = new TableInput(merged, query, merges);
    planned.checkRetractions(merged);
    if (merged.rowType().equals(table.rowType())) {
      return planned;
    }
    // Columns that do not fit must fail before the schema is stored.
    planned.align(rows);
    EVOLUTION.commitSchemaEvolution(table, values, rows.sparkSession(), options);
    return new TableInput(LatestSchema.of(table), query, merges);
  }

  public static boolean mergesSchema(Options options) {
    return EVOLUTION.mergeSchemaEnabled(options);
  }

  public FileStoreTable table() {
    return table;
  }

  public boolean isChanges() {
    return changes.isPresent();
  }

  /** Whether these are the user's own events, and only their version says which of a key's wins. */
  public boolean hasOwnOrder() {
    CoreOptions options = table.coreOptions();
    return hasOwnVersion()
        && options.sequenceField().isEmpty()
        && switch (options.mergeEngine()) {
          case DEDUPLICATE -> true;
          case PARTIAL_UPDATE -> Retractions.sequenceGroups(table).isEmpty();
          case AGGREGATE, FIRST_ROW -> false;
        };
  }

  /** The table's columns that the query has a column for. */
  public List<DataField> named() {
    return table.rowType().getFields().stream()
        .filter(it -> ColumnNames.of(given).has(it.name()))
        .toList();
  }

  /** A batch of the query with the table's columns, then any kind and order. */
  public Dataset<Row> align(Dataset<Row> rows) {
    if (query.meaning() == Meaning.ROWS) {
      return ColumnOrder.isByName(rows.schema(), table)
          ? TableColumns.byName(rows, table, List.of(), mergesSchema)
          : rows;
    }
    Optional<Column> order = ChangeInput.order(given, changes, hasOwnVersion());
    Map<String, Column> added = new LinkedHashMap<>();
    boolean hasPaimonsKind = ColumnNames.of(given).has(InputLayout.KIND);
    if (changes.isPresent() || order.isPresent() || hasPaimonsKind) {
      Column stored =
          hasPaimonsKind ? ColumnNames.column(InputLayout.KIND) : lit(RowKind.INSERT.toByteValue());
      added.put(InputLayout.KIND, changes.map(ChangeInput::kind).orElse(stored));
    }
    if (changes.isPresent() || order.isPresent()) {
      // A stored changelog has a partition for each commit, and a shuffle fetches those in any
      // order.
      added.put(InputLayout.ORDER, order.orElseGet(functions::monotonically_increasing_id));
    }
    ValueColumns values = ValueColumns.of(given, table, mergesSchema);
    List<String> trailing = List.copyOf(added.keySet());
    String[] leftOut =
        values.leftOut().stream().filter(name -> !trailing.contains(name)).toArray(String[]::new);
    Dataset<Row> all = rows.withColumns(added).drop(leftOut);
    Dataset<Row> aligned =
        values.byPosition()
            ? TableColumns.byPosition(all, table, trailing)
            : TableColumns.byName(all, table, trailing, mergesSchema);
    return changes.isEmpty()
        ? aligned
        : new RetractionRows(table)
            .rewrite(aligned, query.meaning() == Meaning.CHANGES, query.rowPerKey());
  }

  /** Fails if these are changes, and this version of the table cannot take them. */
  public void checkRetractions(FileStoreTable version) {
    changes.ifPresent(input -> Retractions.check(input, version));
  }

  private boolean hasOwnVersion() {
    return query.meaning() == Meaning.EVENTS && ColumnNames.of(given).has(ChangeInput.VERSION);
  }
}
