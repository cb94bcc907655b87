package dev.spillway.spark.support;

import dev.spillway.SpillwayException;
import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.Scala;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.unsafe.types.UTF8String;
import scala.collection.immutable.Seq;

/** Finds the table, or the tables of the database, that a table function's argument names. */
record NamedTables(String function) {
  List<FileStoreTable> in(SparkSession session, Seq<Expression> arguments) {
    return tables(session, nameIn(arguments));
  }

  private String nameIn(Seq<Expression> arguments) {
    if (arguments.size() == 1
        && arguments.head().foldable()
        && arguments.head().eval(null) instanceof UTF8String name) {
      return name.toString();
    }
    throw badArgument("it takes one argument, a constant string");
  }

  /** A name may start with a catalog. A single word is a database if there is one, else a table. */
  private List<FileStoreTable> tables(SparkSession session, String name) {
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

  private List<FileStoreTable> tablesIn(TableCatalog catalog, String[] database) {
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
  private Optional<FileStoreTable> load(TableCatalog catalog, Identifier name) {
    try {
      return PaimonTables.of(catalog.loadTable(name));
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }

  private List<String> parse(SparkSession session, String name) {
    try {
      return Scala.list(session.sessionState().sqlParser().parseMultipartIdentifier(name));
    } catch (ParseException e) {
      throw badArgument("'" + name + "' is not a name; put an unusual part in backticks");
    }
  }

  private SpillwayException badArgument(String cause) {
    return new SpillwayException(
        "Cannot run %s: %s. Call it as %1$s('db.table') or %1$s('db').".formatted(function, cause));
  }
}
