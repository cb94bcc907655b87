package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ScanCopies;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Has Paimon's own scan read all of a struct's fields, and leaves the unwanted ones out afterwards.
 * Its reader takes a struct for null if a file has none of the fields that are asked for, and a
 * merge function may look at a whole value.
 */
final class WholeValues {
  private WholeValues() {}

  /** The same columns, each with all of its nested fields. */
  static StructType of(StructType wanted, RowType table) {
    StructType all =
        CharVarcharUtils.replaceCharVarcharWithStringInSchema(
            SparkTypeUtils.fromPaimonRowType(table));
    return new StructType(
        Stream.of(wanted.fields())
            .map(column -> has(all, column) ? whole(column, all.apply(column.name())) : column)
            .toArray(StructField[]::new));
  }

  /** Gives the node's columns from a scan that may have more fields in them. */
  static SparkPlan pruned(BatchScanExec node, Scan scan) {
    StructType read = CharVarcharUtils.replaceCharVarcharWithStringInSchema(scan.readSchema());
    StructType asked =
        CharVarcharUtils.replaceCharVarcharWithStringInSchema(node.scan().readSchema());
    if (read.equals(asked)) {
      return ScanCopies.withScan(node, scan);
    }
    List<Attribute> scanned = new ArrayList<>();
    List<NamedExpression> given = new ArrayList<>();
    for (Attribute column : Scala.list(node.output())) {
      DataType type = read.apply(scanned.size()).dataType();
      if (type.equals(asked.apply(scanned.size()).dataType())) {
        scanned.add(column);
        given.add(column);
      } else {
        Attribute whole = Catalyst.column(column.name(), type).withNullability(column.nullable());
        scanned.add(whole);
        given.add(
            ScanCopies.through(column, whole, new PrunedValue(type, column.dataType()), "of"));
      }
    }
    return new ProjectExec(Scala.seq(given), ScanCopies.withScan(node, scan, scanned));
  }

  private static boolean has(StructType struct, StructField field) {
    return struct.getFieldIndex(field.name()).isDefined();
  }

  private static StructField whole(StructField wanted, StructField stored) {
    return wanted.copy(
        wanted.name(),
        whole(wanted.dataType(), stored.dataType()),
        wanted.nullable(),
        wanted.metadata());
  }

  private static DataType whole(DataType wanted, DataType stored) {
    if (wanted instanceof StructType some && stored instanceof StructType all) {
      return new StructType(
          Stream.of(all.fields())
              .map(field -> has(some, field) ? whole(some.apply(field.name()), field) : field)
              .toArray(StructField[]::new));
    } else if (wanted instanceof ArrayType some && stored instanceof ArrayType all) {
      return new ArrayType(whole(some.elementType(), all.elementType()), some.containsNull());
    } else if (wanted instanceof MapType some && stored instanceof MapType all) {
      return new MapType(
          whole(some.keyType(), all.keyType()),
          whole(some.valueType(), all.valueType()),
          some.valueContainsNull());
    }
    return wanted;
  }
}
