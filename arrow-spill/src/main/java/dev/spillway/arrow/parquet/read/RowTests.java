package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.parquet.read.FieldPlan.Flat;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.predicate.And;
import org.apache.paimon.predicate.CompoundPredicate;
import org.apache.paimon.predicate.Contains;
import org.apache.paimon.predicate.EndsWith;
import org.apache.paimon.predicate.FieldTransform;
import org.apache.paimon.predicate.LeafPredicate;
import org.apache.paimon.predicate.NestedFieldTransform;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Turns Paimon's predicates into tests of a file's columns. What has no test lets every row pass,
 * which is safe because predicates have no NOT above their leaves.
 */
final class RowTests {
  private final Map<List<String>, Flat> columns;

  private RowTests(Map<List<String>, Flat> columns) {
    this.columns = columns;
  }

  /** Null if no part of the filters can be tested. */
  static @Nullable RowTest of(List<Predicate> filters, FieldPlan plan) {
    List<Predicate> parts =
        filters.stream().flatMap(filter -> PredicateBuilder.splitAnd(filter).stream()).toList();
    return new RowTests(plan.flatLeaves).junction(parts, true);
  }

  /** All the comparisons of one column become one test. */
  private @Nullable RowTest junction(List<Predicate> parts, boolean needsAll) {
    Map<Flat, Ranges> byColumn = new LinkedHashMap<>();
    List<RowTest> tests = new ArrayList<>();
    for (Predicate part : parts) {
      Flat column = part instanceof LeafPredicate leaf ? columnOf(leaf) : null;
      Ranges ranges = column == null ? null : Ranges.of((LeafPredicate) part, column.type());
      RowTest other = ranges == null ? other(part, column) : null;
      if (ranges != null) {
        byColumn.merge(column, ranges, needsAll ? Ranges::and : Ranges::or);
      } else if (other != null) {
        tests.add(other);
      } else if (!needsAll) {
        return null;
      }
    }
    // A check for nulls alone, which Spark adds for most columns of a filter, rarely drops much.
    byColumn.forEach(
        (column, ranges) -> {
          ValueSet values = ranges.values();
          tests.add(
              values instanceof ValueSet.Constant ? tests.size() : 0,
              new ColumnTest(column.window(), values, ranges.nullPasses(), ranges.singleValues()));
        });
    if (tests.size() < 2) {
      return tests.isEmpty() ? null : tests.get(0);
    }
    return new RowTest.Junction(tests, needsAll);
  }

  private @Nullable RowTest other(Predicate part, @Nullable Flat column) {
    if (part instanceof CompoundPredicate compound) {
      return compound.function() instanceof And
          ? junction(PredicateBuilder.splitAnd(part), true)
          : junction(PredicateBuilder.splitOr(part), false);
    } else if (column != null
        && part instanceof LeafPredicate leaf
        && (leaf.function() instanceof Contains || leaf.function() instanceof EndsWith)
        && leaf.literals().get(0) instanceof BinaryString text) {
      ValueSet holding = new ValueSet.Holding(text.toBytes(), leaf.function() instanceof EndsWith);
      return new ColumnTest(column.window(), holding, false, List.of());
    }
    return null;
  }

  private @Nullable Flat columnOf(LeafPredicate leaf) {
    List<String> names = new ArrayList<>();
    if (leaf.transform() instanceof FieldTransform field) {
      names.add(field.fieldRef().name());
    } else if (leaf.transform() instanceof NestedFieldTransform nested) {
      names.add(nested.fieldRef().name());
      names.addAll(nested.path());
    }
    return columns.get(names);
  }
}
