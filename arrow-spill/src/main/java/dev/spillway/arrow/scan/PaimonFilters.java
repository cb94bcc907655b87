package dev.spillway.arrow.scan;

import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.predicate.PredicateVisitor;

/** The filters that Paimon's readers may be given. */
public final class PaimonFilters {
  private PaimonFilters() {}

  /**
   * Without those on a column that has a dot in its name. Parquet takes such a name for the path of
   * a nested field, finds none, and skips every row.
   */
  public static List<Predicate> safe(List<Predicate> filters) {
    return filters.stream()
        .flatMap(filter -> PredicateBuilder.splitAnd(filter).stream())
        .filter(PaimonFilters::isSafe)
        .toList();
  }

  public static boolean isSafe(Predicate filter) {
    return PredicateVisitor.collectFieldNames(filter).stream()
        .noneMatch(name -> name.contains("."));
  }
}
