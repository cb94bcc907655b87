package dev.spillway.spark.input;

import static dev.spillway.spark.input.ColumnNames.column;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.monotonically_increasing_id;
import static org.apache.spark.sql.functions.raise_error;
import static org.apache.spark.sql.functions.try_multiply;
import static org.apache.spark.sql.functions.when;

import dev.spillway.arrow.route.InputLayout;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * An input whose rows are changes: one of its columns says what to do with each.
 *
 * @param unstored the columns that describe a change and that the table does not have
 */
public record ChangeInput(Spelling spelling, List<String> unstored) {
  public static final String VERSION = "_commit_version";
  private static final String TIMESTAMP = "_commit_timestamp";
  private static final String KIND = InputLayout.KIND;
  private static final String ORDER = InputLayout.ORDER;
  private static final String ARRIVAL = "_arrival_order_";

  /** A column of kinds, with its words in the order of Paimon's byte values. */
  public enum Spelling {
    CHANGE_FEED("_change_type", "insert update_preimage update_postimage delete"),
    CHANGELOG("rowkind", "+I -U +U -D");

    public final String column;
    private final String words;

    Spelling(String column, String words) {
      this.column = column;
      this.words = words;
    }

    private Column is(RowKind kind) {
      return column(column).equalTo(words.split(" ", -1)[kind.toByteValue()]);
    }
  }

  /** Whether the input would be changes for a table that has none of its columns. */
  public static boolean mayBe(StructType input) {
    return Arrays.stream(Spelling.values()).anyMatch(it -> ColumnNames.of(input).has(it.column));
  }

  /** Empty if the input has no column of kinds, or if the table stores that column. */
  public static Optional<ChangeInput> of(StructType input, FileStoreTable table) {
    ColumnNames given = ColumnNames.of(input);
    ColumnNames stored = ColumnNames.of(table);
    return Arrays.stream(Spelling.values())
        .filter(spelling -> given.has(spelling.column) && !stored.has(spelling.column))
        .findFirst()
        .map(
            spelling ->
                new ChangeInput(
                    spelling, stored.lacking(List.of(spelling.column, VERSION, TIMESTAMP))));
  }

  /** The columns that belong in the table. */
  public StructType values(Dataset<Row> input) {
    return input.drop(unstored.toArray(String[]::new)).schema();
  }

  /** The table's columns, then each row's kind and its order. */
  public Dataset<Row> forWriter(Dataset<Row> input, FileStoreTable table, boolean fillNested) {
    // A stored changelog has a partition for each commit, and a shuffle fetches those in any order.
    Column order =
        ColumnNames.of(input.schema()).has(VERSION) ? order() : monotonically_increasing_id();
    Dataset<Row> rows = input.withColumn(KIND, kind()).withColumn(ORDER, order);
    return TableColumns.byName(
        rows.drop(unstored.toArray(String[]::new)), table, List.of(KIND, ORDER), fillNested);
  }

  /**
   * The same rows for Paimon's own writer, which knows no order but that of one input partition. So
   * each key's changes are brought into one partition and sorted there.
   */
  public static Dataset<Row> sortedForPaimon(Dataset<Row> rows, FileStoreTable table) {
    if (!List.of(rows.columns()).contains(ORDER)) {
      return rows;
    }
    Dataset<Row> sorted =
        rows.withColumn(ARRIVAL, monotonically_increasing_id())
            .repartition(
                table.primaryKeys().stream().map(ColumnNames::column).toArray(Column[]::new))
            .sortWithinPartitions(ORDER, ARRIVAL)
            .drop(ORDER, ARRIVAL);
    // Spark's optimizer would drop a sort that it sees under the writer's own shuffle.
    return PaimonUtils.createNewDataFrame(sorted);
  }

  private Column kind() {
    String expected =
        " in the column '%s'. It must be one of: %s.".formatted(spelling.column, spelling.words);
    Column kind =
        raise_error(
            concat(
                lit("Cannot apply a change that has "),
                coalesce(column(spelling.column).cast(DataTypes.StringType), lit("null")),
                lit(expected)));
    for (RowKind candidate : RowKind.values()) {
      kind = when(spelling.is(candidate), lit(candidate.toByteValue())).otherwise(kind);
    }
    return kind;
  }

  /** By version, and retractions first within one. */
  private Column order() {
    Column retracts = spelling.is(RowKind.UPDATE_BEFORE).or(spelling.is(RowKind.DELETE));
    Column doubled = try_multiply(column(VERSION).cast(DataTypes.LongType), lit(2L));
    String unusable =
        "Cannot order a change whose '%s' is null or beyond 2^62. Correct the column, or drop it."
            .formatted(VERSION);
    return coalesce(doubled, raise_error(lit(unusable))).plus(when(retracts, 0L).otherwise(1L));
  }
}
