package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.ViewPlans;
import dev.spillway.spark.view.ViewDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.VariantType;

/** The columns of a view's table, each as an expression: the query's own, then the helpers. */
final class Layout {
  private final List<String> names = new ArrayList<>();
  private final List<Expression> values = new ArrayList<>();
  private final List<String> primaryKey = new ArrayList<>();
  private final List<String> partitionKeys;

  Layout(List<Attribute> named, List<? extends Expression> visible, List<String> partitionKeys) {
    named.forEach(column -> names.add(column.name()));
    values.addAll(visible);
    this.partitionKeys = partitionKeys;
  }

  /** The place of a value, which gets a helper column if none has it. */
  int store(Expression value, String role) {
    int index = Columns.indexOf(values, value);
    return index >= 0 ? index : add(value, role + "_" + helpers(role));
  }

  /** Stores these columns, and makes a primary key of them. Gives their places. */
  List<Integer> keyBy(List<Attribute> key) {
    List<Integer> places = key.stream().map(column -> store(column, "key")).toList();
    if (!key.stream().allMatch(column -> canBeKey(column.dataType()))) {
      addToKey(add(RowHash.of(key.stream().map(ViewPlans::normalized).toList()), "hash"));
    } else {
      places.forEach(this::addToKey);
    }
    // Paimon needs a key within each partition.
    if (partitionKeys.containsAll(primaryKey)) {
      addToKey(add(ViewPlans.literal(0), "row"));
    }
    return places;
  }

  int add(Expression value, String role) {
    names.add(ViewDefinition.HELPER + role);
    values.add(value);
    return names.size() - 1;
  }

  void addToKey(int place) {
    if (!primaryKey.contains(names.get(place))) {
      primaryKey.add(names.get(place));
    }
  }

  List<Expression> values() {
    return values;
  }

  /** With the partition columns, so that a row that moves is deleted where it was. */
  List<String> primaryKey() {
    return primaryKey.isEmpty()
        ? List.of()
        : Stream.concat(primaryKey.stream(), partitionKeys.stream()).distinct().toList();
  }

  List<Integer> keyPlaces() {
    return primaryKey().stream().map(names::indexOf).toList();
  }

  List<Expression> partitionValues() {
    return partitionKeys.stream().map(name -> values.get(names.indexOf(name))).toList();
  }

  /** New attributes for the table's columns. Only a key keeps its NOT NULL. */
  List<Attribute> columns() {
    List<Integer> key = keyPlaces();
    return IntStream.range(0, names.size())
        .mapToObj(
            i ->
                ViewPlans.column(
                    names.get(i),
                    values.get(i).dataType().asNullable(),
                    !key.contains(i) || values.get(i).nullable()))
        .toList();
  }

  /** The table's rows from an input that has what the values need, then these others. */
  LogicalPlan over(LogicalPlan input, List<? extends Expression> others) {
    return Columns.select(Columns.concat(values, others), input);
  }

  private long helpers(String role) {
    return names.stream()
        .filter(name -> name.startsWith(ViewDefinition.HELPER + role + "_"))
        .count();
  }

  private static boolean canBeKey(DataType type) {
    return type instanceof AtomicType
        && !Columns.isFloating(type)
        && !(type instanceof VariantType);
  }
}
