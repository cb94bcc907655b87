package dev.spillway.changelog.stream;

import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.ChangePlanner;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;

/** Measures what a stream has not read yet. Each commit's manifests are read once for this. */
final class Backlog {
  private record Measured(String identity, Volume volume) {}

  private final History history;
  private final ChangePlanner planner;
  private final NavigableMap<Long, Measured> commits = new TreeMap<>();

  Backlog(History history, ChangePlanner planner) {
    this.history = history;
    this.planner = planner;
  }

  /** Each bucket that the initial full read has yet to take, in order. */
  Stream<Volume> unreadBuckets(Position position) {
    return planner.initialBuckets(position).values().stream()
        .skip(position.bucketsRead())
        .map(files -> Volume.ofBucket(files.stream()));
  }

  /** A compaction brings no new rows, and counts as nothing. */
  Volume volumeOf(Snapshot snapshot) {
    if (snapshot.commitKind() == Snapshot.CommitKind.COMPACT) {
      return remember(snapshot, Volume.NONE);
    }
    Measured known = commits.get(snapshot.id());
    if (known != null && known.identity().equals(History.identity(snapshot))) {
      return known.volume();
    }
    return remember(
        snapshot,
        planner.commit(snapshot).deltas().values().stream()
            .map(delta -> Volume.ofBucket(delta.files()))
            .reduce(Volume.NONE, Volume::plus));
  }

  void forgetUpTo(long snapshot) {
    commits.headMap(snapshot, true).clear();
  }

  /** A snapshot that has expired meanwhile is left out. The next trigger reports that. */
  Lag lag(Position read, long latest) {
    long first = read.snapshot() + (read.loading() ? 0 : 1);
    Snapshot oldest = first > latest ? null : history.find(first);
    if (oldest == null) {
      return new Lag(Math.max(0, latest - first + 1), 0, 0, 0);
    }
    Volume unread =
        read.loading() ? unreadBuckets(read).reduce(Volume.NONE, Volume::plus) : Volume.NONE;
    for (long id = read.snapshot() + 1; id <= latest; id++) {
      unread = unread.plus(volumeOf(id));
    }
    long age = Math.max(0, System.currentTimeMillis() - oldest.timeMillis());
    return new Lag(
        latest - first + 1, TimeUnit.MILLISECONDS.toSeconds(age), unread.rows(), unread.bytes());
  }

  private Volume volumeOf(long id) {
    Measured known = commits.get(id);
    if (known != null) {
      return known.volume();
    }
    Snapshot snapshot = history.find(id);
    return snapshot == null ? Volume.NONE : volumeOf(snapshot);
  }

  private Volume remember(Snapshot snapshot, Volume volume) {
    commits.put(snapshot.id(), new Measured(History.identity(snapshot), volume));
    return volume;
  }
}
