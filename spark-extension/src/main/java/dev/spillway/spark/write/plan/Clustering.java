package dev.spillway.spark.write.plan;

import dev.spillway.SpillwayException;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.plan.Curve.Axis;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.CoreOptions.OrderType;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** An order of an append table's rows, which gives each file a narrow range of some columns. */
record Clustering(FileStoreTable table, OrderType order, List<String> columns) {
  Clustering {
    for (String column : columns) {
      if (!table.rowType().containsField(column)) {
        throw new SpillwayException(
            "Cannot sort %s by '%s': it has no such column. Choose among %s."
                .formatted(table.fullName(), column, table.rowType().getFieldNames()));
      }
      DataType type = SparkTypeUtils.fromPaimonRowType(table.rowType()).apply(column).dataType();
      if (order == OrderType.ORDER ? !RowOrdering.isOrderable(type) : Axis.of(type).isEmpty()) {
        throw new SpillwayException(
            "Cannot sort %s by '%s': the strategy '%s' does not take the type %s. Choose another column."
                .formatted(table.fullName(), column, order, type.sql()));
      }
    }
  }

  /** The one that the table's options name. */
  static Clustering of(FileStoreTable table) {
    List<String> columns = table.coreOptions().clusteringColumns();
    return new Clustering(table, table.coreOptions().clusteringStrategy(columns.size()), columns);
  }

  /**
   * Sorts rows that start with the table's columns.
   *
   * @param first columns that go before the clustering's own
   * @param global across all tasks, or else within each
   */
  LogicalPlan sort(LogicalPlan rows, List<String> first, boolean global) {
    List<Expression> keys = new ArrayList<>(valuesOf(first, rows));
    List<Expression> values = valuesOf(columns, rows);
    if (order == OrderType.ORDER) {
      keys.addAll(values);
      return Catalyst.sort(keys, global, rows);
    }
    List<Attribute> output = Scala.list(rows.output());
    List<NamedExpression> withPlaces = new ArrayList<>(output);
    List<NamedExpression> withWords = new ArrayList<>(output);
    boolean hilbert = order == OrderType.HILBERT;
    int bytes = hilbert ? Long.BYTES : Math.max(Long.BYTES, table.coreOptions().varTypeSize());
    // Strings go on alone, after the eight bytes that other values have.
    for (int offset = 0; offset < bytes && !values.isEmpty(); offset += Long.BYTES) {
      var curve = new Curve(values.stream().map(Expression::dataType).toList(), hilbert, offset);
      Expression point = CreateStruct.create(Scala.seq(values));
      DataType longs = DataTypes.createArrayType(DataTypes.LongType, false);
      Alias place = Catalyst.alias(Catalyst.call(curve, "place", longs, point), "place");
      withPlaces.add(place);
      for (int i = 0; i < curve.words(); i++) {
        var index = new Literal(i, DataTypes.IntegerType);
        Alias word = Catalyst.alias(new GetArrayItem(place.toAttribute(), index, false), "word");
        withWords.add(word);
        keys.add(word.toAttribute());
      }
      values =
          values.stream().filter(it -> Axis.of(it.dataType()).orElseThrow() == Axis.BYTES).toList();
    }
    LogicalPlan placed = Catalyst.project(withWords, Catalyst.project(withPlaces, rows));
    return Catalyst.project(output, Catalyst.sort(keys, global, placed));
  }

  /** By position, since an insert's query has names of its own. */
  private List<Expression> valuesOf(List<String> names, LogicalPlan rows) {
    return names.stream()
        .<Expression>map(name -> rows.output().apply(table.rowType().getFieldIndex(name)))
        .toList();
  }
}
