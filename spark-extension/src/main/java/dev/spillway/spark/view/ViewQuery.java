package dev.spillway.spark.view;

import dev.spillway.changelog.ChangeReadException;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.ScriptTransformation;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.SQLConf;

/** A view's query, analyzed against its sources as they are now. */
public final class ViewQuery {
  private static final ThreadLocal<Boolean> AT_HAND = ThreadLocal.withInitial(() -> false);

  private final SQLConf settings;
  private final ViewDefinition definition;
  private final LogicalPlan analyzed;
  private final Map<String, Source> sources = new LinkedHashMap<>();
  private final List<ViewName> views = new ArrayList<>();
  private final List<String> unseen = new ArrayList<>();
  private final Optional<LogicalPlan> simplified;

  public ViewQuery(SparkSession session, ViewName view, ViewDefinition definition) {
    this.definition = definition;
    this.settings = definition.settingsOver(session.sessionState().conf());

    String catalog = definition.catalog().isEmpty() ? view.catalog().name() : definition.catalog();
    AT_HAND.set(true);
    try {
      this.analyzed =
          SQLConf.withExistingConf(
              settings,
              () ->
                  StoredQueries.analyze(
                      session, definition.query(), catalog, definition.namespace()));
    } finally {
      AT_HAND.remove();
    }
    Trees.nodes(analyzed).forEach(this::inspect);
    this.simplified =
        unseen.isEmpty()
            ? Optional.of(
                SQLConf.withExistingConf(settings, () -> StoredQueries.simplify(session, analyzed)))
            : Optional.empty();
  }

  /** Whether this thread is analyzing a view's own query. */
  public static boolean isAtHand() {
    return AT_HAND.get();
  }

  /** Runs work under the view's settings. */
  public <T> T underItsSettings(Supplier<T> work) {
    return SQLConf.withExistingConf(settings, work::get);
  }

  public ViewDefinition definition() {
    return definition;
  }

  public List<Attribute> columns() {
    return ViewPlans.columnsOf(analyzed);
  }

  public List<Source> sources() {
    return List.copyOf(sources.values());
  }

  /** The materialized views that it reads directly. */
  public List<ViewName> views() {
    return views.stream().distinct().toList();
  }

  /** Why the result can change although no source has a new snapshot, if it can. */
  public Optional<String> unseenChanges() {
    return unseen.stream().findFirst();
  }

  /** The plan that the rules work on. Empty if the result can change unseen. */
  public Optional<LogicalPlan> simplified() {
    return simplified;
  }

  /** The query itself, over one snapshot of each source. */
  public LogicalPlan over(Function<Source, Long> snapshots) {
    return Trees.rewrite(
        analyzed,
        node ->
            sourceOf(node)
                .map(it -> Source.rows(it.paimon(), snapshots.apply(it), ViewPlans.columnsOf(node)))
                .orElse(node));
  }

  /** The source that this node reads whole, if it does. */
  public Optional<Source> sourceOf(LogicalPlan node) {
    return node instanceof DataSourceV2Relation relation
        ? plainRead(relation).map(table -> sources.get(Source.placeOf(table)))
        : Optional.empty();
  }

  /**
   * Text that changes with what the query means: with a SQL view or function that it uses, or with
   * the identity or type of a column that it reads.
   */
  public String meaning() {
    StringBuilder text = new StringBuilder(definition.query()).append(definition.settings());
    SQLConf whole = settings.clone();
    whole.setConfString(SQLConf.MAX_TO_STRING_FIELDS().key(), Integer.toString(Integer.MAX_VALUE));
    simplified.ifPresent(
        plan -> SQLConf.withExistingConf(whole, () -> text.append(PlanText.of(plan, this))));
    return text.toString();
  }

  private void inspect(LogicalPlan node) {
    if (node instanceof DataSourceV2Relation relation) {
      inspectRead(relation);
    } else if (node.children().isEmpty()
        && !(node instanceof LocalRelation
            || node instanceof OneRowRelation
            || node instanceof Range
            || node instanceof CTERelationRef)) {
      unseen.add("the query reads data from outside Paimon");
    } else if (node instanceof Sample || node instanceof ScriptTransformation) {
      unseen.add("the query samples its rows or runs a script");
    }
    Trees.parts(node).forEach(this::inspectCall);
  }

  private void inspectCall(Expression call) {
    boolean lowest =
        Scala.list(call.children()).stream()
            .allMatch(it -> it.deterministic() && !it.containsPattern(TreePattern.CURRENT_LIKE()));
    if (call instanceof UserDefinedExpression function) {
      unseen.add("the query calls %s, whose code may have changed".formatted(function.name()));
    } else if (lowest
        && !(call instanceof SubqueryExpression)
        && (!call.deterministic() || call.containsPattern(TreePattern.CURRENT_LIKE()))) {
      unseen.add(
          "the query calls %s, which gives another value each time".formatted(call.prettyName()));
    }
  }

  private void inspectRead(DataSourceV2Relation relation) {
    Optional<ViewName> name =
        Scala.optional(relation.catalog())
            .filter(unused -> relation.identifier().isDefined())
            .flatMap(catalog -> ViewName.of(catalog, relation.identifier().get()));
    FileStoreTable table = plainRead(relation).orElse(null);
    if (table == null) {
      unseen.add(
          "the query does not read %s as the current rows of a Paimon table"
              .formatted(relation.table().name()));
      return;
    }
    if (ViewDefinition.isIn(table.options())) {
      name.ifPresent(views::add);
    }
    try {
      sources.computeIfAbsent(Source.placeOf(table), unused -> new Source(table));
    } catch (ChangeReadException noFeed) {
      unseen.add(Reasons.of(noFeed));
    }
  }

  /** Empty with read options, time travel or metadata columns, and for any other kind of table. */
  private static Optional<FileStoreTable> plainRead(DataSourceV2Relation relation) {
    return PaimonTables.of(relation.table())
        .filter(
            table ->
                relation.options().isEmpty()
                    && Set.of(CoreOptions.StartupMode.LATEST_FULL, CoreOptions.StartupMode.LATEST)
                        .contains(table.coreOptions().startupMode())
                    && ViewPlans.columnsOf(relation).stream()
                        .allMatch(it -> table.rowType().containsField(it.name())));
  }
}
