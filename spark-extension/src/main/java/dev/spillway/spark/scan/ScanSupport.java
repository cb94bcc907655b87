package dev.spillway.spark.scan;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.Refusal.Reason;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.scan.OrcZeros;
import dev.spillway.arrow.scan.ReplacedStructs;
import dev.spillway.arrow.support.TableSupport;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** Which scans are ours. Paimon's own scan does the rest. */
public final class ScanSupport {
  private ScanSupport() {}

  /** Every reason why a scan of all of this table's columns would be Paimon's. */
  public static List<Refusal> reasons(FileStoreTable table) {
    List<Refusal> reasons = new ArrayList<>(format(table));
    if (!reasons.isEmpty() && canBeWrongInPaimon(table.rowType(), table)) {
      reasons.clear();
    }
    reasons.addAll(obstacles(table, table.rowType()));
    return reasons;
  }

  /** The same for one scan, as EXPLAIN shows them. */
  static List<String> reasons(PaimonScan scan, FileStoreTable table) {
    List<String> reasons = new ArrayList<>();
    List<String> columns = List.of(scan.requiredSchema().fieldNames());
    if (columns.isEmpty()) {
      reasons.add("it reads no column");
    } else if (!table.rowType().getFieldNames().containsAll(columns)) {
      reasons.add("it reads a metadata column");
    }
    if (scan.pushedVectorSearch().isDefined()
        || scan.pushedHybridSearch().isDefined()
        || scan.pushedFullTextSearch().isDefined()) {
      reasons.add("it is a search");
    }
    if (scan.pushedVariantExtractions().nonEmpty() || scan.pushedMapSelectedKeys().nonEmpty()) {
      reasons.add("it extracts a variant's path or a map's key");
    }
    obstacles(table, scan.readTableRowType()).forEach(reason -> reasons.add(reason.toString()));
    List<String> gainless = new ArrayList<>(format(table).stream().map(Refusal::toString).toList());
    if (scan.pushedLimit().isDefined() || scan.pushedTopN().isDefined()) {
      gainless.add("it has a LIMIT");
    }
    if (!gainless.isEmpty()
        && (!reasons.isEmpty() || !canBeWrongInPaimon(scan.readTableRowType(), table))) {
      reasons.addAll(gainless);
    }
    return reasons;
  }

  /**
   * If not, it keeps other formats, which it has to decode anyway, and a LIMIT, which it ends
   * sooner.
   */
  private static boolean canBeWrongInPaimon(RowType read, FileStoreTable table) {
    return prunesNestedFields(read, table.rowType())
        || OrcZeros.areAtRisk(table.coreOptions().fileFormatString(), read)
        || ReplacedStructs.mayBeIn(table, read);
  }

  private static boolean prunesNestedFields(RowType read, RowType table) {
    return read.getFields().stream()
        .anyMatch(field -> !field.type().equals(table.getField(field.id()).type()));
  }

  private static List<Refusal> format(FileStoreTable table) {
    String format = table.coreOptions().fileFormatString();
    return CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format)
        ? List.of()
        : List.of(
            new Refusal(
                Reason.FILE_FORMAT,
                "the table has " + format + " files",
                "Set 'file.format' to 'parquet'."));
  }

  private static List<Refusal> obstacles(FileStoreTable table, RowType columns) {
    List<Refusal> reasons = new ArrayList<>();
    for (DataField column : columns.getFields()) {
      if (!PhysicalType.exists(column.type())) {
        reasons.add(
            new Refusal(
                Reason.COLUMN_TYPE,
                "column '" + column.name() + "' has the type " + column.type(),
                "Leave the column out of the query."));
      }
    }
    if (OptionUtils.legacyTimestampMappingEnabled()) {
      reasons.add(
          new Refusal(
              Reason.LEGACY_TIMESTAMPS,
              "timestamps are read by Paimon's legacy mapping",
              "Unset 'spark.paimon.legacy-timestamp-mapping.enabled'."));
    }
    if (table.coreOptions().postponeMergeOnRead()) {
      reasons.add(
          new Refusal(
              Reason.TABLE_OPTION,
              "the option 'postpone.merge-on-read' is set",
              "Unset it, and compact the table to make postponed rows visible."));
    }
    reasons.addAll(TableSupport.unknownToReads(table.options()));
    return reasons;
  }
}
