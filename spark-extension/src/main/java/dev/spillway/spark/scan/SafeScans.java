package dev.spillway.spark.scan;

import dev.spillway.arrow.scan.PaimonFilters;
import dev.spillway.arrow.scan.ReplacedStructs;
import dev.spillway.arrow.scan.SplitReader;
import dev.spillway.spark.shim.ScanCopies;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.Options;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.read.BaseScan;
import org.apache.paimon.spark.read.PaimonSplitScan;
import org.apache.paimon.spark.rowops.PaimonCopyOnWriteScan;
import org.apache.paimon.table.DataTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.types.StructType;

/**
 * Paimon's own scans, without the push-downs that can change their rows. They may then read {@link
 * WholeValues}. One that would lose a struct even so is refused.
 */
final class SafeScans {
  private SafeScans() {}

  /** A query's scan of a table. */
  static PaimonScan of(PaimonScan scan, FileStoreTable table) {
    return ScanCopies.reading(scan, columns(scan, table), PaimonFilters::isSafe);
  }

  /** The scan of an UPDATE, DELETE or MERGE, or of a system table such as {@code t$audit_log}. */
  static BaseScan of(BaseScan scan, boolean scansAreOn) {
    if (scan instanceof PaimonSplitScan splits) {
      StructType columns =
          scansAreOn && ReplacedStructs.isNested(scan.readTableRowType())
              ? columns(scan, tableOf(splits))
              : scan.requiredSchema();
      return ScanCopies.reading(splits, columns, PaimonFilters::isSafe);
    } else if (scansAreOn && scan instanceof PaimonCopyOnWriteScan rewrite) {
      // It reads every field already.
      RowType read = scan.readTableRowType();
      if (ReplacedStructs.mayBeIn(rewrite.table(), read)) {
        ReplacedStructs.refuseIn(rewrite.table(), List.of(scan.inputSplits()), read);
      }
    } else if (scansAreOn
        && scan instanceof PaimonScan system
        && scan.table() instanceof DataTable) {
      StructType whole = WholeValues.of(scan.requiredSchema(), scan.table().rowType());
      return ScanCopies.reading(system, whole, filter -> true);
    }
    return scan;
  }

  private static StructType columns(BaseScan scan, FileStoreTable table) {
    RowType read = scan.readTableRowType();
    boolean lacksFields = ReplacedStructs.mayBeIn(table, read);
    if (lacksFields) {
      ReplacedStructs.refuseIn(table, List.of(scan.inputSplits()), read);
    }
    boolean whole =
        lacksFields
            || read.getFields().stream().anyMatch(column -> SplitReader.mergesWhole(table, column));
    return whole
        ? WholeValues.of(scan.requiredSchema(), scan.table().rowType())
        : scan.requiredSchema();
  }

  /** Paimon's table of known splits does not give out the table behind it. */
  private static FileStoreTable tableOf(PaimonSplitScan scan) {
    Options place = new Options();
    place.set(CoreOptions.PATH, scan.coreOptions().path().toString());
    place.set(CoreOptions.BRANCH, scan.coreOptions().branch());
    return FileStoreTableFactory.create(scan.table().fileIO(), place);
  }
}
