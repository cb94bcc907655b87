package dev.spillway.spark.changes;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.spark.input.ChangeFeed;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** How changes are presented as rows. */
public enum ChangeLayout {
  /** Paimon's audit log: {@code rowkind}, then the table's columns. */
  ROW_KIND,
  /** The same with the version as a last column, for a sink that must keep the order of commits. */
  VERSIONED_ROW_KIND,
  /** Paimon's binlog: an audit log with each column as an array, for both images of an update. */
  BINLOG,
  /** The table's columns alone, for inserts and the after-images of updates. */
  AFTER_IMAGES,
  /** The table's columns, then the change's type, version and time. */
  CHANGE_FEED;

  private static final String VERSION = "_commit_version";
  private static final String ROW_KIND_COLUMN = "rowkind";
  private static final String CHANGE_TYPE = "_change_type";

  /** A column that describes the change. */
  enum Description {
    KIND,
    VERSION,
    TIME
  }

  /** Whether {@code rowkind} comes before the table's columns. */
  boolean leadsWithKind() {
    return this != AFTER_IMAGES && this != CHANGE_FEED;
  }

  /** The column of kinds, if each row is one change and every kind shows. */
  Optional<String> kindColumn() {
    return switch (this) {
      case ROW_KIND, VERSIONED_ROW_KIND -> Optional.of(ROW_KIND_COLUMN);
      case CHANGE_FEED -> Optional.of(CHANGE_TYPE);
      case BINLOG, AFTER_IMAGES -> Optional.empty();
    };
  }

  /** What comes after the table's columns. */
  List<Description> trailer() {
    return switch (this) {
      case ROW_KIND, BINLOG, AFTER_IMAGES -> List.of();
      case VERSIONED_ROW_KIND -> List.of(Description.VERSION);
      case CHANGE_FEED -> List.of(Description.values());
    };
  }

  /** With these of the table's columns. */
  StructType schema(SourceTable table, RowType columns) {
    StructType schema = new StructType();
    if (leadsWithKind()) {
      schema = schema.add(unlessTaken(table, ROW_KIND_COLUMN), DataTypes.StringType);
    }
    for (StructField column : SparkTypeUtils.fromPaimonRowType(columns).fields()) {
      schema = schema.add(this == BINLOG ? asImages(column) : column);
    }
    for (Description column : trailer()) {
      schema =
          switch (column) {
            case KIND -> schema.add(unlessTaken(table, CHANGE_TYPE), DataTypes.StringType, false);
            case VERSION ->
                schema.add(
                    unlessTaken(
                        table, this == VERSIONED_ROW_KIND ? ChangeFeed.HIDDEN_VERSION : VERSION),
                    DataTypes.LongType,
                    false);
            case TIME ->
                schema.add(unlessTaken(table, "_commit_timestamp"), DataTypes.TimestampType, false);
          };
    }
    return CharVarcharUtils.replaceCharVarcharWithStringInSchema(schema);
  }

  private static boolean hasColumn(SourceTable table, String name) {
    return table.schema().fieldNames().stream().anyMatch(name::equalsIgnoreCase);
  }

  static StructType valueColumns(RowType columns) {
    return CharVarcharUtils.replaceCharVarcharWithStringInSchema(
        SparkTypeUtils.fromPaimonRowType(columns));
  }

  Set<RowKind> shownKinds() {
    return this == AFTER_IMAGES
        ? EnumSet.of(RowKind.INSERT, RowKind.UPDATE_AFTER)
        : EnumSet.allOf(RowKind.class);
  }

  /** The name of each kind of change, by {@link RowKind#toByteValue}. */
  UTF8String[] kindNames() {
    UTF8String[] names = new UTF8String[RowKind.values().length];
    for (RowKind kind : RowKind.values()) {
      names[kind.toByteValue()] =
          UTF8String.fromString(this == CHANGE_FEED ? changeType(kind) : kind.shortString());
    }
    return names;
  }

  private static String unlessTaken(SourceTable table, String name) {
    if (hasColumn(table, name)) {
      throw ChangeErrors.unsupported(
          table.name(),
          "its column '" + name + "' has the name of a column that describes the change",
          "Rename the column, or use the other of 'read.changelog' and 'readChangeFeed'.");
    }
    return name;
  }

  private static StructField asImages(StructField column) {
    return new StructField(
        column.name(), DataTypes.createArrayType(column.dataType()), true, column.metadata());
  }

  private static String changeType(RowKind kind) {
    return switch (kind) {
      case INSERT -> "insert";
      case UPDATE_BEFORE -> "update_preimage";
      case UPDATE_AFTER -> "update_postimage";
      case DELETE -> "delete";
    };
  }
}
