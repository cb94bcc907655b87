package dev.spillway.spark.view.delta;

import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** A source. Its delta is its change feed, cut down to the columns in use before rows cancel. */
final class Scan extends Node {
  private final Source source;

  private Scan(Source source, Shape shape) {
    super(shape);
    this.source = source;
  }

  static Scan of(Source source, List<Attribute> used, boolean withKey) {
    List<Attribute> columns = new ArrayList<>(used);
    List<Attribute> key = new ArrayList<>();
    for (String name : source.key()) {
      Columns.<Attribute>concat(used, withKey ? source.columns() : List.of()).stream()
          .filter(column -> column.name().equals(name))
          .findFirst()
          .ifPresent(key::add);
    }
    // Paimon holds 0.0 and -0.0 apart, and Spark does not.
    if (key.isEmpty()
        || key.size() < source.key().size()
        || key.stream().anyMatch(column -> Columns.isFloating(column.dataType()))) {
      return new Scan(source, new Shape(columns, Optional.empty(), Set.of()));
    }
    key.stream().filter(column -> !Columns.has(used, column)).forEach(columns::add);
    return new Scan(source, new Shape(columns, Optional.of(key), Set.of()));
  }

  @Override
  LogicalPlan rows(Run run, Version version) {
    Span span = run.span(source);
    return version == Version.OLD ? span.before(columns()) : span.after(columns());
  }

  @Override
  Optional<LogicalPlan> delta(Run run) {
    Span span = run.span(source);
    return span.isUnchanged()
        ? Optional.empty()
        : Optional.of(run.net(span.changes(columns()))).filter(Staged::hasRows).map(Staged::plan);
  }

  @Override
  Estimate estimate(Run run) {
    List<String> partitionKeys = source.paimon().partitionKeys();
    return Estimate.ofSource(
        run.span(source),
        columns().stream().filter(it -> partitionKeys.contains(it.name())).toList());
  }
}
