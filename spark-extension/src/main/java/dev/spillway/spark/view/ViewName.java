package dev.spillway.spark.view;

import dev.spillway.spark.shim.StoredQueries;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/** A name in one of Paimon's catalogs, which may or may not be taken. */
public record ViewName(SparkBaseCatalog catalog, Identifier identifier) {
  public static ViewName of(SparkSession session, List<String> name) {
    ResolvedIdentifier found = StoredQueries.identify(session, name);
    return of(found.catalog(), found.identifier())
        .orElseThrow(
            () ->
                ViewErrors.cannot(
                    "use",
                    String.join(".", name),
                    "that is not a table name in a Paimon catalog",
                    "Name it as catalog.database.view, or USE such a catalog first."));
  }

  public static Optional<ViewName> of(CatalogPlugin catalog, Identifier identifier) {
    return catalog instanceof SparkBaseCatalog paimon && identifier.namespace().length == 1
        ? Optional.of(new ViewName(paimon, identifier))
        : Optional.empty();
  }

  /** The table as it is stored now, with none of the session's options. */
  public Optional<org.apache.paimon.table.Table> load() {
    catalog.paimonCatalog().invalidateTable(inPaimon());
    try {
      return Optional.of(catalog.paimonCatalog().getTable(inPaimon()));
    } catch (Catalog.TableNotExistException e) {
      return Optional.empty();
    }
  }

  org.apache.paimon.catalog.Identifier inPaimon() {
    return org.apache.paimon.catalog.Identifier.create(
        identifier.namespace()[0], identifier.name());
  }

  public List<String> parts() {
    return List.of(catalog.name(), identifier.namespace()[0], identifier.name());
  }

  @Override
  public String toString() {
    return inPaimon().getFullName();
  }
}
