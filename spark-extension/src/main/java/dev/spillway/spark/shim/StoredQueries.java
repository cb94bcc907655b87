package dev.spillway.spark.shim;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.analysis.RelationResolution;
import org.apache.spark.sql.catalyst.analysis.ResolveCatalogs;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.optimizer.Optimizer;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.RuleExecutor;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SessionState;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Seq;

/** Analyzes and simplifies the text of a query that was stored, as Spark does for its own views. */
public final class StoredQueries {
  /** These suit one run of a query: they depend on sizes, or put it in a form for execution. */
  private static final String LEFT_OUT =
      Stream.of(
              "CostBasedJoinReorder",
              "DecimalAggregates",
              "InferFiltersFromConstraints",
              "InferFiltersFromGenerate",
              "NormalizeFloatingNumbers",
              "PushDownLeftSemiAntiJoin",
              "PushExtraPredicateThroughJoin",
              "PushLeftSemiLeftAntiThroughJoin",
              "RewriteDistinctAggregates")
          .map(rule -> "org.apache.spark.sql.catalyst.optimizer." + rule)
          .collect(Collectors.joining(","));

  private StoredQueries() {}

  /** Names are looked up in this namespace. The session's temporary views are not seen. */
  public static LogicalPlan analyze(
      SparkSession session, String text, String catalog, List<String> namespace) {
    SessionState state = session.sessionState();
    Analyzer analyzer = state.analyzer();
    // The analyzer's own entry would forget the namespace.
    var rules =
        new RuleExecutor<LogicalPlan>() {
          @Override
          public Seq<RuleExecutor<LogicalPlan>.Batch> batches() {
            return analyzer.batches();
          }
        };
    Supplier<LogicalPlan> analysis =
        () -> {
          Stream.of(
                  state.functionRegistry().listFunction(),
                  state.tableFunctionRegistry().listFunction())
              .flatMap(names -> Scala.list(names).stream())
              .forEach(name -> ViewContext.temporaryFunctions().add(name.funcName()));
          LogicalPlan analyzed = rules.execute(parse(session, text));
          analyzer.checkAnalysis(analyzed);
          return analyzed;
        };
    // A view's context shares the tables that the one around it has cached.
    return AnalysisContext.withNewAnalysisContext(
        () -> AnalysisContext.withAnalysisContext(viewIn(catalog, namespace), analysis::get));
  }

  /** With views inlined, subqueries as joins, and filters and columns pushed down. */
  public static LogicalPlan simplify(SparkSession session, LogicalPlan analyzed) {
    var optimizer =
        new Optimizer(session.sessionState().catalogManager()) {
          @Override
          public Seq<String> nonExcludableRules() {
            return Scala.seq(List.of());
          }
        };
    SQLConf conf = SQLConf.get().clone();
    conf.setConfString(SQLConf.OPTIMIZER_EXCLUDED_RULES().key(), LEFT_OUT);
    return SQLConf.withExistingConf(conf, () -> optimizer.execute(analyzed.clone()));
  }

  /** The catalog and the identifier that a name stands for, in the query or view at hand. */
  public static ResolvedIdentifier identify(SparkSession session, List<String> name) {
    CatalogManager catalogs = session.sessionState().catalogManager();
    Seq<String> whole = new RelationResolution(catalogs).expandIdentifier(Scala.seq(name));
    return (ResolvedIdentifier)
        new ResolveCatalogs(catalogs).apply(new UnresolvedIdentifier(whole, false));
  }

  /** Looks a table up as the analyzer is about to, which then finds it in its cache. */
  public static Optional<LogicalPlan> lookUp(SparkSession session, UnresolvedRelation relation) {
    var lookUp = new RelationResolution(session.sessionState().catalogManager());
    return Scala.optional(lookUp.resolveRelation(relation, Option.empty()));
  }

  /** Brings what the session has cached of a table, or from it, up to date. */
  public static void recache(SparkSession session, List<String> table) {
    if (!session.sharedState().cacheManager().isEmpty()) {
      session.catalog().refreshTable(QuotingUtils.quoteNameParts(Scala.seq(table)));
    }
  }

  public static void uncache(SparkSession session, List<String> table) {
    session
        .sharedState()
        .cacheManager()
        .uncacheTableOrView(
            (org.apache.spark.sql.classic.SparkSession) session, Scala.seq(table), true);
  }

  public static LogicalPlan parse(SparkSession session, String text) {
    try {
      return session.sessionState().sqlParser().parseQuery(text);
    } catch (ParseException e) {
      return ExceptionUtils.rethrow(e);
    }
  }

  private static CatalogTable viewIn(String catalog, List<String> namespace) {
    return new CatalogTable(
        new TableIdentifier("query"),
        CatalogTableType.VIEW(),
        CatalogStorageFormat.empty(),
        new StructType(),
        Option.empty(),
        Scala.seq(List.of()),
        Option.empty(),
        "",
        0,
        0,
        "",
        CatalogTable.catalogAndNamespaceToProps(catalog, Scala.seq(namespace)),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Scala.seq(List.of()),
        false,
        true,
        Scala.immutable(Map.of()),
        Option.empty());
  }
}
