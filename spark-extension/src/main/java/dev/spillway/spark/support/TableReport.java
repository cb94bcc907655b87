package dev.spillway.spark.support;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.compact.CompactionSupport;
import dev.spillway.arrow.options.Option;
import dev.spillway.arrow.support.TableSupport;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.spark.scan.ScanSupport;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.rowlevel.RowLevelSupport;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * One table's rows of {@code spillway_support}: each operation, with all that stands in its way.
 */
record TableReport(FileStoreTable table, Settings settings) {
  private static final StructType REASON =
      new StructType()
          .add("name", DataTypes.StringType, false)
          .add("detail", DataTypes.StringType, false)
          .add("remedy", DataTypes.StringType, false);

  static final StructType COLUMNS =
      new StructType()
          .add("table_name", DataTypes.StringType, false)
          .add("operation", DataTypes.StringType, false)
          .add("supported", DataTypes.BooleanType, false)
          .add("reasons", new ArrayType(REASON, false), false);

  List<Row> rows() {
    List<Row> writeIsOff = unless(settings.write(), Settings.WRITE);
    return List.of(
        row("insert", writeIsOff, of(TableSupport.reasons(table, false))),
        row("row-level", writeIsOff, of(RowLevelSupport.reasons(table))),
        row(
            "compaction",
            writeIsOff,
            unless(settings.compaction(), Settings.COMPACTION),
            of(CompactionSupport.reasons(table))),
        row("scan", unless(settings.scan(), Settings.SCAN), of(ScanSupport.reasons(table))),
        row(
            "changes",
            of(TableSupport.unknownToReads(table.options())),
            of(SupportedTables.refusals(table.schema()))));
  }

  @SafeVarargs
  private Row row(String operation, List<Row>... groups) {
    List<Row> reasons = new ArrayList<>();
    for (List<Row> group : groups) {
      reasons.addAll(group);
    }
    return RowFactory.create(table.fullName(), operation, reasons.isEmpty(), Scala.seq(reasons));
  }

  private static List<Row> of(List<Refusal> reasons) {
    return reasons.stream()
        .map(it -> RowFactory.create(it.name(), it.detail(), it.remedy()))
        .toList();
  }

  private static List<Row> unless(boolean on, Option<Boolean> setting) {
    return on
        ? List.of()
        : List.of(RowFactory.create(setting.name(), "the setting is false", "Set it to true."));
  }
}
