package dev.spillway.spark.sink;

import dev.spillway.SpillwayException;
import dev.spillway.changelog.ResyncRequiredException;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.spark.input.Feed;
import java.util.List;
import org.apache.paimon.table.FileStoreTable;

/** The errors about what a pipeline's target holds. */
final class PipelineErrors {
  static final String LOST =
      "it was rolled back, emptied or made again, and no longer holds what this query wrote";
  static final String IN_DOUBT =
      "a write may have stopped during its commit or been rolled back, and the snapshots that could tell what it holds have expired";
  static final String KEEP_ROWS =
      " To leave the rows that it has as they are, set the write option 'checkQuery' to false.";

  private PipelineErrors() {}

  /**
   * The target cannot be continued from.
   *
   * @param keepsState whether the checkpoint has state, which a full read must not add to
   * @param otherRemedy any further sentence, with a space before it
   */
  static ResyncRequiredException needsResync(
      FileStoreTable target, String cause, boolean keepsState, String otherRemedy) {
    return new ResyncRequiredException(
        """
        Cannot go on from what %s holds: %s. Start the query %swith the write option \
        'resync'='true', which replaces all of the table's rows from a full read%s.%s\
        """
            .formatted(
                target.fullName(),
                cause,
                keepsState ? "from a new checkpoint and " : "",
                target.primaryKeys().isEmpty()
                    ? " (to keep its rows, write to a new table instead)"
                    : "",
                otherRemedy));
  }

  static SpillwayException resyncOfSharedTable(FileStoreTable target, List<Feeder> others) {
    List<String> names =
        others.stream()
            .flatMap(it -> it.sources().stream())
            .map(SourceVersion::name)
            .distinct()
            .toList();
    return new SpillwayException(
        """
        Cannot use 'resync' on %s: other queries also feed it, from %s, and their rows would be \
        lost. Remove the option. To rebuild the table, stop all of its queries, truncate it, and \
        start each from a new checkpoint, with 'consumer.ignore-progress'='true' on its read and \
        the write options that it has now.\
        """
            .formatted(target.fullName(), names.isEmpty() ? "their own events" : names));
  }

  static SpillwayException resyncWithoutFeed() {
    return new SpillwayException(
        """
        Cannot use 'resync' here: it is for a stream that reads its source with 'readChangeFeed' \
        or an on-read changelog. Remove the option. In a batch, overwrite the table instead.\
        """);
  }

  static SpillwayException resyncOfState() {
    return new SpillwayException(
        """
        Cannot use 'resync' here: the query keeps state, which must be built from all of the \
        source's rows. Start it from a new checkpoint, with no option that names a start, and \
        with 'consumer.ignore-progress'='true' if it has a 'consumer-id'.\
        """);
  }

  static ResyncRequiredException overwriteNotInChangelog(Feed feed, long snapshot) {
    return new ResyncRequiredException(
        """
        Cannot go on reading the changelog that Paimon stored for %s: snapshot %d is an \
        overwrite, for which it has no changes. Read the change feed instead, with \
        'readChangeFeed', from a new checkpoint and with the write option 'resync'='true'.\
        """
            .formatted(feed.name(), snapshot));
  }

  static SpillwayException overwriteNotInRange(Feed feed, long snapshot) {
    return new SpillwayException(
        """
        Cannot apply the changelog that Paimon stored for %s: snapshot %d is an overwrite, for \
        which it has no changes. Read the range with paimon_changes instead.\
        """
            .formatted(feed.name(), snapshot));
  }

  static SpillwayException rangeDoesNotFollow(
      FileStoreTable target, Feed feed, Position held, Position from) {
    return new SpillwayException(
        """
        Cannot apply these changes to %s: it holds %s up to version %d, and they start %s, so some \
        would be missed or applied twice. Start them at version %d. To apply them \
        regardless, set the write option 'checkQuery' to false.\
        """
            .formatted(
                target.fullName(),
                feed.name(),
                held.snapshot(),
                from.loading() ? "with a full read" : "at version " + (from.snapshot() + 1),
                held.snapshot() + 1));
  }

  static ResyncRequiredException needsOverwrite(FileStoreTable target, String cause) {
    return new ResyncRequiredException(
        """
        Cannot apply these changes to %s: %s. The table needs a resync: truncate it, insert the \
        query's result over the whole source, and go on from that version.\
        """
            .formatted(target.fullName(), cause));
  }
}
