package dev.spillway.spark.sink;

import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.input.JudgedQuery.Sources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;

/** Makes a pipeline's entry in its target's {@link SourceRecord}, and finds it there again. */
final class PipelineEntry {
  /** The id of the stream that last wrote. An entry that only batches wrote has none. */
  static final String QUERY_ID = "queryId";

  private static final String SHAPE = "shape";

  private final Sources sources;
  private final FileStoreTable target;

  PipelineEntry(Sources sources, FileStoreTable target) {
    this.sources = sources;
    this.target = target;
  }

  static boolean isOf(Feeder entry, String queryId) {
    return queryId.equals(entry.properties().get(QUERY_ID));
  }

  static boolean isOfStream(Feeder entry) {
    return entry.properties().containsKey(QUERY_ID);
  }

  /** The entry of the same query over the same sources, from whichever checkpoint or batch. */
  Optional<Feeder> twin(SourceRecord record) {
    List<Feed> feeds = sources.feeds();
    return record.feeders().stream()
        .filter(entry -> sources.shape().equals(entry.properties().get(SHAPE)))
        .filter(entry -> entry.sources().size() == feeds.size())
        .filter(
            entry ->
                IntStream.range(0, feeds.size())
                    .allMatch(i -> isSource(entry.sources().get(i), feeds.get(i))))
        .findFirst();
  }

  /** The entries that fill some of the same columns from one of the same sources. */
  List<Feeder> rivals(SourceRecord record) {
    var columns = new SourceColumns(sources, target);
    return record.feeders().stream()
        .filter(
            entry ->
                entry.sources().stream()
                    .anyMatch(
                        held -> sources.feeds().stream().anyMatch(feed -> isSource(held, feed))))
        .filter(entry -> !columns.areBeside(entry))
        .toList();
  }

  /** Two runs of a new pipeline get the same id, so that only one of them commits. */
  String newId(SourceRecord record) {
    String places =
        sources.feeds().stream()
            .map(feed -> at(feed, Position.unverified(0, 0)))
            .map(place -> place.location() + "\n" + place.branch())
            .collect(Collectors.joining("\n"));
    String id = DigestUtils.sha256Hex(sources.shape() + places).substring(0, 16);
    while (record.feeder(id).isPresent()) {
      id += "+";
    }
    return id;
  }

  /** The entry for these positions, one for each feed. */
  Feeder at(String id, List<Position> positions, Map<String, String> more) {
    Map<String, String> properties = new HashMap<>(more);
    properties.put(SHAPE, sources.shape());
    properties.putAll(new SourceColumns(sources, target).properties());
    List<SourceVersion> versions =
        IntStream.range(0, positions.size())
            .mapToObj(i -> at(sources.feeds().get(i), positions.get(i)))
            .toList();
    return new Feeder(id, versions, properties);
  }

  private SourceVersion at(Feed feed, Position position) {
    return SourceVersion.of(feed.table(), position, target);
  }

  /** A table that was renamed or moved still has the commit that was read. */
  private boolean isSource(SourceVersion held, Feed feed) {
    SourceVersion here = at(feed, held.position());
    return held.hasPlaceOf(here)
        || (held.branch().equals(here.branch()) && hasCommit(feed, held.position()));
  }

  private static boolean hasCommit(Feed feed, Position position) {
    Snapshot found =
        feed.changes() == null
            ? null
            : new History(feed.changes().source()).find(position.snapshot());
    return found != null && History.identity(found).equals(position.identity());
  }
}
