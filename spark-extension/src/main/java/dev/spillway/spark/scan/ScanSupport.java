package dev.spillway.spark.scan;

import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.support.Fallback;
import dev.spillway.arrow.support.Fallback.Reason;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.mergetree.compact.aggregate.factory.FieldProductAggFactory;
import org.apache.paimon.mergetree.compact.aggregate.factory.FieldSumAggFactory;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.types.Decimal;

/** Which scans give column batches. Paimon's own scan does the rest, with the same rows. */
public final class ScanSupport {
  private ScanSupport() {}

  /** Every reason why a scan of all of this table's columns would give rows. */
  public static List<Fallback> reasons(FileStoreTable table) {
    return reasons(table, table.rowType());
  }

  static boolean takes(PaimonScan scan) {
    // A limit or a search reads few rows, and the extractions have types of their own.
    return scan.table() instanceof FileStoreTable table
        && scan.pushedLimit().isEmpty()
        && scan.pushedTopN().isEmpty()
        && scan.pushedVectorSearch().isEmpty()
        && scan.pushedHybridSearch().isEmpty()
        && scan.pushedFullTextSearch().isEmpty()
        && scan.pushedVariantExtractions().isEmpty()
        && scan.pushedMapSelectedKeys().isEmpty()
        && !scan.requiredSchema().isEmpty()
        && table.rowType().getFieldNames().containsAll(List.of(scan.requiredSchema().fieldNames()))
        && reasons(table, scan.readTableRowType()).isEmpty();
  }

  private static List<Fallback> reasons(FileStoreTable table, RowType columns) {
    List<Fallback> reasons = new ArrayList<>();
    String format = table.coreOptions().fileFormatString();
    if (!CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format)) {
      reasons.add(
          new Fallback(
              Reason.FILE_FORMAT,
              "the table has " + format + " files",
              "Set 'file.format' to 'parquet'."));
    }
    for (DataField column : columns.getFields()) {
      if (!PhysicalType.exists(column.type())) {
        reasons.add(
            new Fallback(
                Reason.COLUMN_TYPE,
                "column '" + column.name() + "' has the type " + column.type(),
                "Leave the column out of the query."));
      } else if (mayOutgrowItsVector(table.coreOptions(), column)) {
        reasons.add(
            new Fallback(
                Reason.COLUMN_TYPE,
                "column '" + column.name() + "' aggregates a decimal of at most 9 digits",
                "Give it more digits with ALTER COLUMN."));
      }
    }
    if (OptionUtils.legacyTimestampMappingEnabled()) {
      reasons.add(
          new Fallback(
              Reason.LEGACY_TIMESTAMPS,
              "timestamps are read by Paimon's legacy mapping",
              "Unset 'spark.paimon.legacy-timestamp-mapping.enabled'."));
    }
    if (table.coreOptions().postponeMergeOnRead()) {
      reasons.add(
          new Fallback(
              Reason.TABLE_OPTION,
              "the option 'postpone.merge-on-read' is set",
              "Unset it, and compact the table to make postponed rows visible."));
    }
    return reasons;
  }

  /** Such a decimal is an int in a vector. Paimon's rows hold a larger sum, and show a null. */
  private static boolean mayOutgrowItsVector(CoreOptions options, DataField column) {
    String function =
        ObjectUtils.firstNonNull(options.fieldAggFunc(column.name()), options.fieldsDefaultFunc());
    return column.type() instanceof DecimalType decimal
        && decimal.getPrecision() <= Decimal.MAX_INT_DIGITS()
        && (FieldSumAggFactory.NAME.equals(function)
            || FieldProductAggFactory.NAME.equals(function));
  }
}
