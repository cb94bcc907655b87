package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.merge.FoldPlan.Action;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.mergetree.compact.PartialUpdateMergeFunction;
import org.apache.paimon.mergetree.compact.aggregate.AggregateMergeFunction;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The {@code aggregation} and {@code partial-update} engines, a column at a time. Keys are planned
 * one by one, and then merged together. A key that one of its records removes, or partly removes,
 * is left to Paimon's function.
 */
final class ColumnMerge {
  private static final String LAST = "last_value";
  private static final String LAST_NON_NULL = "last_non_null_value";

  private final RecordLayout layout;
  private final boolean aggregates;
  private final boolean removesOnDelete;
  private final List<Fold> folds = new ArrayList<>();
  private final List<SequenceGroup> groups = new ArrayList<>();
  private final @Nullable SequenceGroup[] groupOf;

  /** The columns in which a null is an error of Paimon's function. */
  private final int[] required;

  private final FoldPlan plan = new FoldPlan();
  private int[] lastRows = new int[0];

  /** Null if the table has another engine, or sequence groups that share a column. */
  static @Nullable ColumnMerge of(MergeSemantics semantics, RecordLayout layout) {
    List<String> grouped = new ArrayList<>();
    sequenceGroups(semantics.options())
        .forEach(
            (fields, members) -> {
              grouped.addAll(fields);
              grouped.addAll(members);
            });
    boolean combines =
        semantics.engine() == MergeEngine.AGGREGATE
            || semantics.engine() == MergeEngine.PARTIAL_UPDATE;
    return combines && Set.copyOf(grouped).size() == grouped.size()
        ? new ColumnMerge(semantics, layout)
        : null;
  }

  private ColumnMerge(MergeSemantics semantics, RecordLayout layout) {
    CoreOptions options = semantics.options();
    RowType type = layout.valueType();
    this.layout = layout;
    this.aggregates = semantics.engine() == MergeEngine.AGGREGATE;
    this.removesOnDelete = options.aggregationRemoveRecordOnDelete();
    this.groupOf = new SequenceGroup[type.getFieldCount()];
    String[] functions = new String[type.getFieldCount()];
    Arrays.setAll(
        functions,
        i ->
            aggregates
                ? AggregateMergeFunction.getAggFuncName(
                    type.getFieldNames().get(i),
                    options,
                    semantics.primaryKeys(),
                    options.sequenceField())
                : LAST_NON_NULL);
    if (!aggregates) {
      sequenceGroups(options)
          .forEach((fields, members) -> addGroup(fields, members, functions, options));
    }
    for (int i = 0; i < functions.length; i++) {
      folds.add(
          Fold.of(
              functions[i],
              type.getFields().get(i),
              options,
              semantics.sums().storage(i, semantics.stores())));
    }
    this.required =
        IntStream.range(0, functions.length)
            .filter(i -> !aggregates && !type.getTypeAt(i).isNullable())
            .toArray();
  }

  /** How many keys are planned. */
  int size() {
    return plan.keys;
  }

  /** Plans a key whose only record is its result. */
  void copy(int row) {
    plan.add(row, Action.COPY);
    plan.endKey();
  }

  /** Plans the merge of a key's records, which is then an insert. Returns false if it cannot. */
  boolean merge(Batch batch, int[] rows, int count) {
    FixedColumn kinds = layout.kinds(batch);
    for (int i = 0; i < count; i++) {
      int kind = kinds.intAt(rows[i]);
      boolean removes =
          aggregates
              ? removesOnDelete && kind == RowKind.DELETE.toByteValue()
              : RecordOrder.isRetraction(kind);
      if (removes || lacksRequired(batch, rows[i])) {
        return false;
      }
    }
    for (int i = 0; i < count; i++) {
      plan.add(
          rows[i], RecordOrder.isRetraction(kinds.intAt(rows[i])) ? Action.RETRACT : Action.ADD);
    }
    plan.endKey();
    return true;
  }

  /** Appends the result of each planned key, in a data file's columns. */
  void flush(Batch batch, Batch results) {
    if (plan.keys == 0) {
      return;
    }
    lastRows = lastRows.length < plan.keys ? new int[plan.ends.length] : lastRows;
    for (int key = 0; key < plan.keys; key++) {
      int last = plan.ends[key] - 1;
      lastRows[key] = plan.rows[last];
      boolean copied = plan.actions[last] == Action.COPY;
      layout
          .kinds(results)
          .appendInt(
              copied ? layout.kinds(batch).intAt(lastRows[key]) : RowKind.INSERT.toByteValue());
    }
    // The keys and the sequence number.
    for (int column = 0; column < layout.firstValue() - 1; column++) {
      results.column(column).gather(batch.column(column), lastRows, 0, plan.keys);
    }
    Batch values = new Batch(layout.values(batch));
    groups.forEach(group -> group.judge(values, plan));
    for (int i = 0; i < folds.size(); i++) {
      SequenceGroup group = groupOf[i];
      folds
          .get(i)
          .apply(
              values.column(i),
              plan,
              group == null ? plan.actions : group.actions(),
              results.column(layout.firstValue() + i));
    }
    plan.clear();
  }

  private boolean lacksRequired(Batch batch, int row) {
    for (int column : required) {
      if (batch.column(layout.firstValue() + column).isNull(row)) {
        return true;
      }
    }
    return false;
  }

  /** A read that has a column of the group also has the fields that order it. */
  private void addGroup(
      List<String> fields, List<String> members, String[] functions, CoreOptions options) {
    RowType type = layout.valueType();
    if (!type.getFieldNames().containsAll(fields)) {
      return;
    }
    SequenceGroup group =
        new SequenceGroup(type, fields.stream().map(type::getFieldIndex).toList());
    groups.add(group);
    for (int i = 0; i < functions.length; i++) {
      String name = type.getFieldNames().get(i);
      if (fields.contains(name) || members.contains(name)) {
        groupOf[i] = group;
        functions[i] =
            fields.contains(name)
                ? LAST
                : Objects.requireNonNullElse(DecimalSums.functionOf(options, name), LAST);
      }
    }
  }

  /** Each group's other columns, by the fields that order it. */
  private static Map<List<String>, List<String>> sequenceGroups(CoreOptions options) {
    return options.toMap().entrySet().stream()
        .filter(option -> PartialUpdateMergeFunction.isSequenceGroupOption(option.getKey()))
        .collect(
            Collectors.toMap(
                option -> PartialUpdateMergeFunction.sequenceGroupOrderingFields(option.getKey()),
                option ->
                    PartialUpdateMergeFunction.sequenceGroupProtectedFields(option.getValue())));
  }
}
