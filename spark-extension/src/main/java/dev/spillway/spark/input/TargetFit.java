package dev.spillway.spark.input;

import dev.spillway.spark.input.Origin.Mark;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** How the columns of a query over changes meet a table's key and merge engine. */
final class TargetFit {
  final boolean byPosition;
  private final FileStoreTable table;
  private final CoreOptions options;
  private final List<Branch> branches;

  /** The query's columns, by the names that they get in the table. */
  private final Map<String, Attribute> written = new LinkedHashMap<>();

  TargetFit(LogicalPlan query, FileStoreTable table, List<Branch> branches) {
    this.table = table;
    this.options = table.coreOptions();
    this.branches = branches;
    ColumnNames stored = ColumnNames.of(table);
    ValueColumns values = ValueColumns.of(query.schema(), table, false);
    this.byPosition = values.byPosition();
    for (Attribute column : Scala.list(query.output())) {
      if (!values.isLeftOut(column.name())) {
        written.put(
            byPosition
                ? stored.all().get(written.size())
                : stored.find(column.name()).orElse(column.name()),
            column);
      }
    }
  }

  /** Whether each change gets a row of its own. */
  boolean isLog() {
    return table.primaryKeys().isEmpty()
        || branches.stream().allMatch(it -> keyOf(it).anyMatch(key -> key.has(Mark.COMMIT)));
  }

  /** Whether any column is folded by an aggregate function. */
  boolean aggregates() {
    return options.mergeEngine() == MergeEngine.AGGREGATE
        || (options.mergeEngine() == MergeEngine.PARTIAL_UPDATE
            && written.keySet().stream().anyMatch(this::hasFunction));
  }

  /** Whether the order of the changes is of no account. */
  boolean onlySums() {
    return options.mergeEngine() == MergeEngine.AGGREGATE && !rowPerKey();
  }

  /** Whether all changes of one of the table's keys come from one of the source's. */
  boolean hasSourceKey() {
    return branches.stream()
        .allMatch(
            it ->
                it.feed.isKeyed()
                    && it.feed.leaf().equals(branches.get(0).feed.leaf())
                    && keyOf(it)
                        .map(Origin::copyOf)
                        .toList()
                        .containsAll(it.feed.table().primaryKeys()));
  }

  boolean rowPerKey() {
    return branches.size() == 1 && hasSourceKey() && !branches.get(0).multiplies;
  }

  Map<String, Optional<String>> copies() {
    Branch first = branches.get(0);
    Map<String, Optional<String>> copies = new LinkedHashMap<>();
    written.forEach(
        (name, column) ->
            copies.put(
                name,
                Optional.of(first.of(column)).filter(it -> it.has(Mark.DATA)).map(Origin::copyOf)));
    return copies;
  }

  boolean copiesAllOf(Branch branch) {
    return written.values().stream()
        .map(column -> branch.of(column).copyOf())
        .toList()
        .containsAll(branch.feed.table().rowType().getFieldNames());
  }

  /** For kinds that are the feed's own, where the query may have left some out. */
  List<Doubt> doubtsAboutKinds() {
    List<Doubt> doubts = new ArrayList<>();
    for (Branch branch : branches) {
      boolean before = branch.kinds.contains(RowKind.UPDATE_BEFORE);
      boolean after = branch.kinds.contains(RowKind.UPDATE_AFTER);
      boolean replacesInPlace =
          options.mergeEngine() == MergeEngine.DEDUPLICATE
              && !branch.selective
              && hasSourceKey()
              && keyOf(branch).allMatch(key -> key.constant() != null || isKeyOf(branch, key));
      if (before != after && !(after && (replacesInPlace || options.ignoreDelete()))) {
        doubts.add(Doubt.halfOfUpdates(branch.feed));
      } else if (branch.aggregate != null && options.mergeEngine() != MergeEngine.AGGREGATE) {
        doubts.add(Doubt.operator("Aggregate"));
      }
    }
    return doubts;
  }

  List<Doubt> doubtsAboutChanges() {
    List<Doubt> doubts = new ArrayList<>();
    doubtAboutUnion().ifPresent(doubts::add);
    for (String name : written.keySet()) {
      boolean matched = table.primaryKeys().contains(name) || isTakenBack(name);
      if (matched && !options.ignoreDelete() && !all(name, Origin::repeats)) {
        doubts.add(Doubt.unstable("the column '" + name + "'"));
      }
    }
    if (!onlySums()) {
      doubtAboutSequence(options.sequenceField(), "'sequence.field'").ifPresent(doubts::add);
    }
    for (List<String> fields : Retractions.sequenceGroups(table)) {
      if (fields.stream().anyMatch(written::containsKey)) {
        doubtAboutSequence(fields, "sequence group").ifPresent(doubts::add);
      }
    }
    if (options.mergeEngine() == MergeEngine.AGGREGATE && !options.ignoreDelete()) {
      doubtAboutAggregation().ifPresent(doubts::add);
    }
    return doubts;
  }

  Optional<Doubt> doubtAboutUnion() {
    for (Branch one : branches) {
      for (Branch other : branches) {
        boolean summed =
            onlySums() || (one.aggregate != null && one.aggregate.equals(other.aggregate));
        if (!summed && !haveOneOrder(one.feed, other.feed) && !neverMeet(one, other)) {
          return Optional.of(Doubt.union(one.feed, other.feed));
        }
      }
    }
    return Optional.empty();
  }

  /** Two streams of one table can be at different versions. */
  private static boolean haveOneOrder(Feed one, Feed other) {
    return one.leaf().equals(other.leaf())
        || (!one.leaf().isStreaming()
            && one.table().location().equals(other.table().location())
            && one.table()
                .snapshotManager()
                .branch()
                .equals(other.table().snapshotManager().branch()));
  }

  /** They have other keys, or other sequence groups of one row. */
  private boolean neverMeet(Branch one, Branch other) {
    boolean otherKeys = false;
    boolean otherColumns = !Retractions.sequenceGroups(table).isEmpty();
    for (var column : written.entrySet()) {
      Origin first = one.of(column.getValue());
      Origin second = other.of(column.getValue());
      if (table.primaryKeys().contains(column.getKey())) {
        otherKeys |=
            first.constant() != null
                && second.constant() != null
                && !first.constant().equals(second.constant());
      } else {
        otherColumns &= first.isNull() || second.isNull();
      }
    }
    return otherKeys || otherColumns;
  }

  private Optional<Doubt> doubtAboutSequence(List<String> fields, String what) {
    if (fields.isEmpty()
        || all(fields.get(0), it -> it.isNull() || it.marks().equals(Set.of(Mark.COMMIT)))) {
      return Optional.empty();
    }
    return Optional.of(
        new Doubt(
            "the table's %s orders a key's rows by '%s', so a change that lowers that column would be lost"
                .formatted(what, fields.get(0)),
            what.equals("sequence group")
                ? "Fill that column from '_commit_version'."
                : "Write to a table without that option. While this one is empty, ALTER TABLE ... UNSET TBLPROPERTIES ('sequence.field') removes it."));
  }

  private Optional<Doubt> doubtAboutAggregation() {
    if (options.aggregationRemoveRecordOnDelete()) {
      return Optional.of(
          new Doubt(
              "with 'aggregation.remove-record-on-delete', one delete removes a whole total",
              "Write to a table without that option."));
    }
    return written.keySet().stream()
        .filter(name -> !rowPerKey() && RetractionRows.isClearedByAnyRetraction(table, name))
        .findFirst()
        .map(
            name ->
                new Doubt(
                    "a retraction of one row would clear the column '%s' for all".formatted(name),
                    "Write to a table in which it may be null, and has the function 'last_non_null_value'."));
  }

  private boolean isTakenBack(String name) {
    return aggregates()
        && hasFunction(name)
        && !options.fieldAggIgnoreRetract(name)
        && !Retractions.functionOf(table, name).startsWith("last_");
  }

  private boolean hasFunction(String name) {
    return !table.primaryKeys().contains(name)
        && Retractions.sequenceGroups(table).stream().noneMatch(fields -> fields.contains(name))
        && (options.fieldAggFunc(name) != null || options.fieldsDefaultFunc() != null);
  }

  private boolean all(String name, Predicate<Origin> test) {
    Attribute column = written.get(name);
    return column != null && branches.stream().allMatch(it -> test.test(it.of(column)));
  }

  private static boolean isKeyOf(Branch branch, Origin origin) {
    return origin.copyOf() != null && branch.feed.table().primaryKeys().contains(origin.copyOf());
  }

  private Stream<Origin> keyOf(Branch branch) {
    return table.primaryKeys().stream().map(written::get).filter(Objects::nonNull).map(branch::of);
  }
}
