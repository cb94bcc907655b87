package dev.spillway.spark.changes;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.diff.ChangeReader;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** Presents a reader's current change as a Spark row, without copying it. */
final class ChangeRows implements Supplier<InternalRow> {
  private final ChangeLayout layout;
  private final ChangeReader reader;
  private final ProjectedRow columns;
  private final UTF8String[] kindNames;
  private final SpecificInternalRow metadata;
  private final InternalRow row;

  ChangeRows(SourceTable table, ChangeLayout layout, ChangeReader reader) {
    RowType type = table.schema().logicalRowType();
    this.layout = layout;
    this.reader = reader;
    this.columns = ProjectedRow.from(IntStream.range(0, type.getFieldCount()).toArray());
    this.kindNames =
        Arrays.stream(RowKind.values())
            .map(kind -> layout == ChangeLayout.CHANGE_FEED ? changeType(kind) : kind.shortString())
            .map(UTF8String::fromString)
            .toArray(UTF8String[]::new);
    this.metadata = new SpecificInternalRow(metadataColumns(layout));
    InternalRow values = SparkInternalRow.create(type).replace(columns);
    this.row =
        switch (layout) {
          case ROW_KIND -> new JoinedRow(metadata, values);
          case AFTER_IMAGES -> values;
          case CHANGE_FEED -> new JoinedRow(values, metadata);
        };
  }

  static StructType schema(SourceTable table, ChangeLayout layout) {
    StructType values =
        CharVarcharUtils.replaceCharVarcharWithStringInSchema(
            SparkTypeUtils.fromPaimonRowType(table.schema().logicalRowType()));
    StructType metadata = metadataColumns(layout);
    for (String name : metadata.fieldNames()) {
      if (Arrays.stream(values.fieldNames()).anyMatch(name::equalsIgnoreCase)) {
        throw ChangeErrors.unsupported(
            table.name(),
            "its column '" + name + "' has the name of a column that describes the change",
            "Rename the column, or use the other of 'read.changelog' and 'readChangeFeed'.");
      }
    }
    Stream<StructType> parts =
        layout == ChangeLayout.ROW_KIND ? Stream.of(metadata, values) : Stream.of(values, metadata);
    return new StructType(
        parts.flatMap(part -> Arrays.stream(part.fields())).toArray(StructField[]::new));
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // The array is made from the same enum's values.
  public InternalRow get() {
    columns.replaceRow(reader.row());
    if (layout != ChangeLayout.AFTER_IMAGES) {
      metadata.update(0, kindNames[reader.kind().ordinal()]);
    }
    if (layout == ChangeLayout.CHANGE_FEED) {
      metadata.setLong(1, reader.step().snapshot());
      metadata.setLong(2, TimeUnit.MILLISECONDS.toMicros(reader.step().timeMillis()));
    }
    return row;
  }

  private static StructType metadataColumns(ChangeLayout layout) {
    return switch (layout) {
      case ROW_KIND -> new StructType().add("rowkind", DataTypes.StringType);
      case AFTER_IMAGES -> new StructType();
      case CHANGE_FEED ->
          new StructType()
              .add("_change_type", DataTypes.StringType, false)
              .add("_commit_version", DataTypes.LongType, false)
              .add("_commit_timestamp", DataTypes.TimestampType, false);
    };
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
