package dev.spillway.spark.input;

import dev.spillway.SpillwayException;
import dev.spillway.spark.input.JudgedQuery.Meaning;
import dev.spillway.spark.input.JudgedQuery.Sources;
import dev.spillway.spark.input.Origin.Mark;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.InlineCTE;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.streaming.OutputMode;

/** Decides what a query's rows mean to a table, and whether they keep it equal to a batch query. */
final class QueryJudge {
  private final LogicalPlan query;
  private final FileStoreTable table;
  private final boolean updateMode;
  private final Lineage lineage;
  private final List<Branch> branches;
  private final Optional<ChangeInput> visible;
  private final TargetFit fit;
  private final List<Doubt> doubts = new ArrayList<>();

  QueryJudge(LogicalPlan query, FileStoreTable table, boolean updateMode) {
    this.query = inlined(query);
    this.table = table;
    this.lineage = new Lineage(this.query);
    this.branches = lineage.branches;
    this.updateMode =
        updateMode
            || (lineage.stream != null && lineage.stream.outputMode().equals(OutputMode.Update()));
    this.visible = ChangeInput.of(query.schema(), table);
    this.fit = new TargetFit(this.query, table, branches);
  }

  /** With a {@code WITH} clause, a feed would be out of reach behind a reference. */
  static LogicalPlan inlined(LogicalPlan query) {
    boolean hidesFeed = query.containsPattern(TreePattern.CTE()) && Feed.isIn(query);
    return hidesFeed ? new InlineCTE(true, false).apply(query) : query;
  }

  JudgedQuery judge() {
    visible.ifPresent(input -> Retractions.check(input, table));
    if (updateMode && fit.aggregates() && hasTotals()) {
      doubts.add(Doubt.runningTotals());
    }
    if (branches.isEmpty()) {
      return result(query, visible.isPresent() ? Meaning.EVENTS : Meaning.ROWS, false);
    }
    Optional<Attribute> kind = visible.flatMap(input -> column(input.spelling().column));
    if (kind.isPresent() && branches.stream().allMatch(it -> it.of(kind.get()).has(Mark.KIND))) {
      return changes(query, branches.stream().allMatch(it -> it.isKind(it.of(kind.get()))));
    }
    Optional<Branch> blind = branches.stream().filter(it -> !looksAtKind(it)).findFirst();
    if (blind.isEmpty() && lineage.blindAggregate == null) {
      return derived(query);
    }
    boolean allBlind = branches.stream().noneMatch(this::looksAtKind);
    Optional<LogicalPlan> carried =
        allBlind && kind.isEmpty()
            ? HiddenColumns.add(query, HiddenColumns.KIND)
            : Optional.empty();
    Feed feed = blind.orElse(branches.get(0)).feed;
    Optional<Doubt> obstacle = Retractions.obstacleIn(table, feed.kindColumn());
    if (carried.isPresent() && obstacle.isEmpty()) {
      return changes(carried.get(), true);
    }
    boolean seesKind = lineage.stream == null || carried.isPresent();
    if (allBlind && seesKind && branches.stream().noneMatch(it -> it.feed.isKeyed())) {
      // An append table's feed is an ordinary stream until a row is deleted.
      return result(HiddenColumns.forInsertsOnly(query), storedMeaning(), false);
    }
    if (carried.isPresent()) {
      doubts.add(obstacle.orElseThrow());
    } else if (lineage.blindAggregate != null) {
      doubts.add(lineage.blindAggregate);
    } else {
      doubts.addAll(lineage.doubts);
      doubts.add(Doubt.blindToKind(feed, "it"));
    }
    return result(query, storedMeaning(), false);
  }

  private JudgedQuery changes(LogicalPlan plan, boolean feedsOwnKinds) {
    column(ChangeInput.VERSION)
        .filter(version -> visible.isPresent() && !ColumnNames.of(table).has(version.name()))
        .filter(version -> branches.stream().anyMatch(it -> isStoredVersion(it.of(version))))
        .ifPresent(
            version -> {
              throw InputErrors.cannotApply(
                  visible.orElseThrow().spelling().column,
                  table.fullName(),
                  "its '_commit_version' is a stored column of the source, not the order of the changes",
                  "Drop or rename that column in the query.");
            });
    doubts.addAll(lineage.doubts);
    if (feedsOwnKinds) {
      doubts.addAll(lineage.doubtsIfApplied);
      doubts.addAll(fit.doubtsAboutKinds());
    }
    Optional.ofNullable(lineage.blindAggregate).ifPresent(doubts::add);
    doubts.addAll(fit.doubtsAboutChanges());
    return result(ordered(plan), Meaning.CHANGES, true);
  }

  /** The query has dealt with the kinds itself. A log of what happened is right by any query. */
  private JudgedQuery derived(LogicalPlan plan) {
    if (fit.isLog() || visible.isPresent()) {
      return result(plan, storedMeaning(), false);
    }
    doubts.addAll(lineage.doubts);
    fit.doubtAboutUnion().ifPresent(doubts::add);
    if (fit.onlySums()) {
      return result(plan, Meaning.DERIVED_ROWS, true);
    }
    LogicalPlan kinds = HiddenColumns.add(plan, HiddenColumns.ORDERING_KIND).orElse(plan);
    return result(ordered(kinds), Meaning.DERIVED_ROWS, true);
  }

  private LogicalPlan ordered(LogicalPlan plan) {
    Optional<LogicalPlan> versioned =
        Scala.list(query.output()).stream()
            .filter(column -> branches.stream().allMatch(it -> it.isVersion(it.of(column))))
            .findFirst()
            .map(version -> HiddenColumns.copy(plan, version, HiddenColumns.VERSION))
            .or(() -> HiddenColumns.add(plan, HiddenColumns.VERSION))
            .or(
                () ->
                    column(ChangeInput.VERSION)
                        .filter(
                            version ->
                                branches.stream().allMatch(it -> it.of(version).has(Mark.COMMIT)))
                        .map(version -> HiddenColumns.copy(plan, version, HiddenColumns.VERSION)));
    boolean inOrder = fit.hasSourceKey() && !lineage.reorders;
    boolean oneRowEach = branches.stream().allMatch(it -> it.aggregate != null);
    if (versioned.isEmpty() && !inOrder && !oneRowEach && !fit.onlySums()) {
      doubts.add(Doubt.noOrder());
    }
    return versioned.orElse(plan);
  }

  private Meaning storedMeaning() {
    return visible.isPresent() ? Meaning.EVENTS : Meaning.DERIVED_ROWS;
  }

  private JudgedQuery result(LogicalPlan given, Meaning meaning, boolean watchesJoins) {
    // The user's own events, kept in a table, have at least the order of its commits.
    LogicalPlan plan =
        meaning == Meaning.EVENTS && column(ChangeInput.VERSION).isEmpty()
            ? HiddenColumns.add(given, HiddenColumns.VERSION).orElse(given)
            : given;
    Optional<SpillwayException> refusal = doubts.stream().findFirst().map(it -> it.refusal(table));
    if (branches.isEmpty()) {
      return new JudgedQuery(plan, meaning, refusal, false, Optional.empty());
    }
    // The leaves as the plan has them now, which a stream must find again.
    List<Feed> feeds = new Lineage(plan).branches.stream().map(it -> it.feed).toList();
    var sources =
        new Sources(
            distinct(feeds.stream()),
            watchesJoins ? lineage.joined.stream().map(this::withUsedColumns).toList() : List.of(),
            DigestUtils.sha256Hex(String.join("\n", lineage.steps)).substring(0, 16),
            fit.copies(),
            fit.byPosition,
            distinct(branches.stream().filter(fit::copiesAllOf).map(it -> it.feed)),
            lineage.keepsState,
            Optional.ofNullable(lineage.stream));
    return new JudgedQuery(plan, meaning, refusal, fit.rowPerKey(), Optional.of(sources));
  }

  private static List<Feed> distinct(Stream<Feed> feeds) {
    Set<LogicalPlan> seen = new HashSet<>();
    return feeds.filter(feed -> seen.add(feed.leaf())).toList();
  }

  private LogicalPlan withUsedColumns(LogicalPlan joined) {
    AttributeSet used = query.outputSet().$plus$plus(readAbove(query, joined));
    List<Attribute> columns = Scala.list(joined.output()).stream().filter(used::contains).toList();
    return columns.isEmpty() ? joined : Catalyst.project(columns, joined);
  }

  /** A projection that only passes a column on does not use it. A union and a subquery use all. */
  private static AttributeSet readAbove(LogicalPlan node, LogicalPlan joined) {
    AttributeSet read = node instanceof Union ? node.inputSet() : AttributeSet$.MODULE$.empty();
    for (Expression value : Scala.list(node.expressions())) {
      boolean passed = node instanceof Project && value instanceof Attribute;
      read = passed ? read : read.$plus$plus(value.references());
    }
    for (LogicalPlan child : Scala.list(node.children())) {
      read = child.equals(joined) ? read : read.$plus$plus(readAbove(child, joined));
    }
    return read;
  }

  private boolean looksAtKind(Branch branch) {
    return branch.choosesByKind
        || Scala.list(query.output()).stream().anyMatch(column -> branch.of(column).has(Mark.KIND));
  }

  private boolean hasTotals() {
    LogicalPlan stream = lineage.stream == null ? query : lineage.stream.plan();
    return stream.exists(node -> node instanceof Aggregate && node.isStreaming());
  }

  private static boolean isStoredVersion(Origin origin) {
    return origin.has(Mark.DATA) && ChangeInput.VERSION.equalsIgnoreCase(origin.copyOf());
  }

  private Optional<Attribute> column(String name) {
    ColumnNames names = ColumnNames.of(query.schema());
    return names.find(name).map(names.all()::indexOf).map(Scala.list(query.output())::get);
  }
}
