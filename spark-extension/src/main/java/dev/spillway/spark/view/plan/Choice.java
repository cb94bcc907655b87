package dev.spillway.spark.view.plan;

import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.spark.view.RefreshPolicy;
import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.Span;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.Versions;
import dev.spillway.spark.view.delta.Maintenance;
import dev.spillway.spark.view.delta.Run;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;

/**
 * The method for a refresh, from metadata alone.
 *
 * @param spans the changes of each source. Empty for a full refresh.
 */
record Choice(Method method, String reason, Map<Source, Span> spans) {
  static Choice full(String reason) {
    return new Choice(Method.FULL, reason, Map.of());
  }

  /** For a view whose table has the right columns, and whose query has this fingerprint. */
  static Choice of(
      SparkSession session,
      FileStoreTable table,
      SourceRecord record,
      Maintenance maintenance,
      Versions.Chosen versions,
      String fingerprint) {
    Feeder held = record.feeder(StoredView.FEEDER).orElse(null);
    if (held == null) {
      return full("the view has not been filled");
    } else if (held.since() != Feeder.Since.UNTOUCHED || record.feeders().size() > 1) {
      return full("another writer may have changed the view's rows");
    } else if (!fingerprint.equals(held.properties().get(Refresh.FINGERPRINT))) {
      return full("the query, or a column, view or function that it uses, has changed");
    }
    RefreshPolicy policy = RefreshPolicy.of(table.options());
    Optional<String> never =
        policy == RefreshPolicy.FULL
            ? Optional.of("'" + RefreshPolicy.PROPERTY.name() + "' is 'full'")
            : maintenance.obstacle();
    Map<Source, Span> spans = new LinkedHashMap<>();
    for (Source source : versions.positions().keySet()) {
      SourceVersion next = SourceVersion.of(source.paimon(), versions.of(source), table);
      Optional<SourceVersion> last = held.sources().stream().filter(next::hasPlaceOf).findAny();
      if (last.isEmpty()) {
        return full(source + " is another table than before");
      }
      try {
        spans.put(source, Span.between(session, source, last.get().position(), next.position()));
      } catch (Span.Broken broken) {
        return full(never.orElse(String.valueOf(broken.getMessage())));
      }
    }
    List<Source> changed =
        spans.entrySet().stream()
            .filter(it -> !it.getValue().isUnchanged())
            .map(Map.Entry::getKey)
            .toList();
    if (changed.isEmpty()) {
      return new Choice(Method.NONE, "no source has changed", spans);
    } else if (never.isPresent()) {
      return full(never.get());
    }
    String what =
        String.format(
            Locale.ROOT,
            "up to %,d changed rows in %s",
            spans.values().stream().mapToLong(Span::changedRows).sum(),
            changed.stream().map(Source::toString).collect(Collectors.joining(", ")));
    if (policy == RefreshPolicy.INCREMENTAL) {
      return new Choice(Method.INCREMENTAL, what, spans);
    }
    double ratio = maintenance.costRatio(new Run(session, spans), table, record.snapshot());
    String cost =
        String.format(
            Locale.ROOT,
            "%s, estimated at %.0f%% of the cost of a full refresh",
            what,
            100 * ratio);
    return ratio < 1 ? new Choice(Method.INCREMENTAL, cost, spans) : full("it is cheaper: " + cost);
  }
}
