package dev.spillway.spark.view;

import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/**
 * Chooses the snapshot of each source for the refreshes of one statement. A table that a view reads
 * both directly and through another view is read as that view holds it, so that the two agree.
 */
public final class Versions {
  /** Begins the key of a property of the record: a version that came through another view. */
  private static final String THROUGH = "through:";

  private final Map<String, Long> latest = new HashMap<>();

  /**
   * The versions for one refresh.
   *
   * @param properties for the view's record: what it holds through the views that it reads
   */
  public record Chosen(Map<Source, Position> positions, Map<String, String> properties) {
    public Position of(Source source) {
      return Objects.requireNonNull(positions.get(source));
    }
  }

  /** For a refresh of this table. */
  public Chosen choose(List<Source> sources, FileStoreTable view) {
    Map<Source, Position> positions = new LinkedHashMap<>();
    Map<String, SourceVersion> held = new HashMap<>();
    for (Source source : sources) {
      if (source.isView()) {
        SourceRecord record = SourceRecord.of(source.paimon());
        Feeder upstream =
            record.feeder(StoredView.FEEDER).orElseThrow(() -> ViewErrors.unfilled(source));
        positions.put(source, at(source, record.snapshot()));
        String way = SourceVersion.of(source.paimon(), Position.unverified(0, 0), view).location();
        for (SourceVersion its : heldBy(upstream)) {
          // A relative location starts at the view that has it.
          String location =
              its.location().startsWith("./") ? way + "/" + its.location() : its.location();
          var version = new SourceVersion(its.name(), its.branch(), location, its.position());
          held.merge(
              Source.placeOf(version.directory(view), version.branch()), version, Versions::older);
        }
      } else {
        long snapshot =
            latest.computeIfAbsent(
                Source.placeOf(source.paimon()), place -> new History(source.table()).latest());
        positions.put(source, at(source, snapshot));
      }
    }
    positions.replaceAll(
        (source, own) ->
            Optional.ofNullable(held.get(Source.placeOf(source.paimon())))
                .map(SourceVersion::position)
                .filter(upstream -> exists(source, upstream))
                .map(upstream -> at(source, upstream.snapshot()))
                .orElse(own));
    Map<String, String> properties = new HashMap<>();
    held.values()
        .forEach(
            it ->
                properties.put(
                    THROUGH + it.location() + "@" + it.branch(), it.position().toJson()));
    return new Chosen(positions, properties);
  }

  private static List<SourceVersion> heldBy(Feeder view) {
    List<SourceVersion> held = new ArrayList<>(view.sources());
    view.properties()
        .forEach(
            (key, json) -> {
              if (key.startsWith(THROUGH)) {
                int end = key.lastIndexOf('@');
                String location = key.substring(THROUGH.length(), end);
                held.add(
                    new SourceVersion(
                        location, key.substring(end + 1), location, Position.fromJson(json)));
              }
            });
    return held;
  }

  private static SourceVersion older(SourceVersion one, SourceVersion other) {
    return one.position().snapshot() <= other.position().snapshot() ? one : other;
  }

  private static boolean exists(Source source, Position position) {
    Snapshot snapshot = new History(source.table()).find(position.snapshot());
    return snapshot == null
        ? position.snapshot() == 0
        : History.identity(snapshot).equals(position.identity());
  }

  private static Position at(Source source, long snapshot) {
    var history = new History(source.table());
    return snapshot == 0
        ? Position.unverified(0, source.paimon().schema().id())
        : history.at(history.require(snapshot));
  }
}
