package dev.spillway.spark.support;

import dev.spillway.SpillwayException;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;

/** The table function {@code spillway_support('db.t')}, or {@code ('db')}. It reads no data. */
public final class SupportFunction extends AbstractFunction1<Seq<Expression>, LogicalPlan> {
  private static final String NAME = "spillway_support";
  private static final String USAGE =
      "_FUNC_(name) - Tells, for a Paimon table or for each one in a database, which operations"
          + " Spillway takes over, and what stands in the way of the others.";

  private SupportFunction() {}

  public static void inject(SparkSessionExtensions extensions) {
    var info =
        new ExpressionInfo(
            SupportFunction.class.getName(), null, NAME, USAGE, "", "", "", "", "", "", "");
    extensions.injectTableFunction(
        new Tuple3<>(new FunctionIdentifier(NAME), info, new SupportFunction()));
  }

  @Override
  public LogicalPlan apply(Seq<Expression> arguments) {
    return Shells.reporting(() -> report(SparkSession.active(), nameIn(arguments)));
  }

  private static LogicalPlan report(SparkSession session, String name) {
    Settings settings = Settings.of(session);
    List<Row> rows =
        tables(session, name).stream()
            .flatMap(table -> new TableReport(table, settings).rows().stream())
            .toList();
    List<Attribute> columns =
        List.copyOf(Scala.list(DataTypeUtils.toAttributes(TableReport.COLUMNS)));
    return LocalRelation.fromExternalRows(Scala.seq(columns), Scala.seq(rows));
  }

  private static String nameIn(Seq<Expression> arguments) {
    if (arguments.size() == 1
        && arguments.head().foldable()
        && arguments.head().eval(null) instanceof UTF8String name) {
      return name.toString();
    }
    throw badArgument("it takes one argument, a constant string");
  }

  /** A name may start with a catalog. A single word is a database if there is one, else a table. */
  private static List<FileStoreTable> tables(SparkSession session, String name) {
    CatalogManager catalogs = session.sessionState().catalogManager();
    List<String> parts = parse(session, name);
    CatalogPlugin catalog = catalogs.currentCatalog();
    if (parts.size() > 1 && catalogs.isCatalogRegistered(parts.get(0))) {
      catalog = catalogs.catalog(parts.get(0));
      parts = parts.subList(1, parts.size());
    }
    String[] path = parts.toArray(String[]::new);
    int last = path.length - 1;
    Optional<FileStoreTable> table = Optional.empty();
    if (catalog instanceof TableCatalog tables && last <= 1) {
      if (last == 0 && catalog instanceof SupportsNamespaces all && all.namespaceExists(path)) {
        return tablesIn(tables, path);
      }
      String[] database = last == 0 ? catalogs.currentNamespace() : new String[] {path[0]};
      table = load(tables, Identifier.of(database, path[last]));
    }
    return List.of(
        table.orElseThrow(
            () -> badArgument("'" + name + "' is neither a database nor a Paimon data table")));
  }

  private static List<FileStoreTable> tablesIn(TableCatalog catalog, String[] database) {
    try {
      return Arrays.stream(catalog.listTables(database))
          .sorted(Comparator.comparing(Identifier::name))
          .flatMap(name -> load(catalog, name).stream())
          .toList();
    } catch (NoSuchNamespaceException e) {
      throw badArgument("the database '" + database[0] + "' was dropped");
    }
  }

  /** Through Spark's catalog, which applies the session's options as it does for a job. */
  private static Optional<FileStoreTable> load(TableCatalog catalog, Identifier name) {
    try {
      return catalog.loadTable(name) instanceof SparkTable paimon
              && paimon.getTable() instanceof FileStoreTable table
          ? Optional.of(table)
          : Optional.empty();
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }

  private static List<String> parse(SparkSession session, String name) {
    try {
      return Scala.list(session.sessionState().sqlParser().parseMultipartIdentifier(name));
    } catch (ParseException e) {
      throw badArgument("'" + name + "' is not a name; put an unusual part in backticks");
    }
  }

  private static SpillwayException badArgument(String cause) {
    return new SpillwayException(
        "Cannot run %s: %s. Call it as %1$s('db.table') or %1$s('db').".formatted(NAME, cause));
  }
}
