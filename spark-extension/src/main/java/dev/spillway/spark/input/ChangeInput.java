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

/** An input whose rows are changes: one of its columns says what to do with each. */
public record ChangeInput(Spelling spelling) {
  static final String VERSION = "_commit_version";
  static final String TIMESTAMP = "_commit_timestamp";
  private static final String ORDER = InputLayout.ORDER;
  private static final String ARRIVAL = "_arrival_order_";

  /** A column of kinds, with its words in the order of Paimon's byte values. */
  enum Spelling {
    /** In the words of either other, since a union may have both. */
    HIDDEN(HiddenColumns.KIND, ""),
    CHANGE_FEED("_change_type", "insert update_preimage update_postimage delete"),
    CHANGELOG("rowkind", "+I -U +U -D");

    final String column;
    private final String words;

    Spelling(String column, String words) {
      this.column = column;
      this.words = words;
    }

    String word(RowKind kind) {
      return words.split(" ", -1)[kind.toByteValue()];
    }

    private Column is(Column value, RowKind kind) {
      return this == HIDDEN
          ? value.isin(CHANGE_FEED.word(kind), CHANGELOG.word(kind))
          : value.equalTo(word(kind));
    }

    private Column retracts(Column value) {
      return is(value, RowKind.UPDATE_BEFORE).or(is(value, RowKind.DELETE));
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
        .map(ChangeInput::new);
  }

  /**
   * The order of a query's rows: by version, and retractions first within one. Empty if there is no
   * version to go by.
   *
   * @param ownVersion whether the query's own {@code _commit_version} counts
   */
  static Optional<Column> order(
      StructType input, Optional<ChangeInput> changes, boolean ownVersion) {
    ColumnNames given = ColumnNames.of(input);
    String version = ownVersion ? VERSION : HiddenColumns.VERSION;
    if (!given.has(version)) {
      return Optional.empty();
    }
    Column retracts =
        given.has(HiddenColumns.ORDERING_KIND)
            ? Spelling.HIDDEN.retracts(column(HiddenColumns.ORDERING_KIND))
            : changes
                .map(it -> it.spelling.retracts(column(it.spelling.column)))
                .orElse(lit(false));
    Column doubled = try_multiply(column(version).cast(DataTypes.LongType), lit(2L));
    String unusable =
        "Cannot order a change whose '%s' is null or beyond 2^62. Correct the column, or drop it."
            .formatted(VERSION);
    return Optional.of(
        coalesce(doubled, raise_error(lit(unusable))).plus(when(retracts, 0L).otherwise(1L)));
  }

  /** The version in a value of {@link #order}. */
  public static long versionIn(long order) {
    return Math.floorDiv(order, 2);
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

  /** Paimon's byte for each row's kind. */
  Column kind() {
    String expected =
        " in the column '%s'. It must be one of: %s.".formatted(spelling.column, spelling.words);
    Column kind =
        raise_error(
            concat(
                lit("Cannot apply a change that has "),
                coalesce(column(spelling.column).cast(DataTypes.StringType), lit("null")),
                lit(expected)));
    for (RowKind candidate : RowKind.values()) {
      kind =
          when(spelling.is(column(spelling.column), candidate), lit(candidate.toByteValue()))
              .otherwise(kind);
    }
    return kind;
  }
}
