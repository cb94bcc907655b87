package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.changelog.records.FilePart;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.records.SortedRun.Side;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Finds a key among the records that a step leaves alone, skipping those that newer ones hide. */
final class SharedRuns implements Closeable {
  private final KeyDirectory directory;
  private final java.util.function.Predicate<KeyValue> hidesOlder;

  /** By their number in the directory. A file that the step does not share has none. */
  private final @Nullable SortedRun[] listed;

  /** The last key for which each of those was asked. Two of its keys may have the same hash. */
  private final long[] askedFor;

  private final List<SortedRun> unlisted;
  private final List<SortedRun> all = new ArrayList<>();
  private long keys;
  private long oldestVisible;

  SharedRuns(
      List<FilePart> parts,
      SortedRun.Opener opener,
      KeyDirectory directory,
      java.util.function.Predicate<KeyValue> hidesOlder,
      Comparator<InternalRow> keyOrder) {
    this.directory = directory;
    this.hidesOlder = hidesOlder;
    this.listed = new SortedRun[directory.fileCount()];
    this.askedFor = new long[listed.length];
    List<FilePart> others = new ArrayList<>();
    for (FilePart part : parts) {
      int number = directory.numberOf(part);
      if (number < 0) {
        others.add(part);
      } else {
        SortedRun run = new SortedRun(List.of(part), Side.BOTH, opener, keyOrder);
        listed[number] = run;
        all.add(run);
      }
    }
    this.unlisted = new ArrayList<>(SortedRun.of(others, Side.BOTH, opener, keyOrder));
    unlisted.sort(Comparator.comparingLong(SortedRun::maxSequenceNumber).reversed());
    all.addAll(unlisted);
  }

  /** Adds the runs that hold the key to a list. Each key must be greater than the one before. */
  void find(InternalRow key, List<SortedRun> found) throws IOException {
    oldestVisible = Long.MIN_VALUE;
    keys++;
    for (int entry = directory.first(key); entry >= 0; entry = directory.next(entry)) {
      int number = directory.fileOf(entry);
      if (directory.newestUpTo(number) < oldestVisible) {
        break;
      }
      SortedRun run = listed[number];
      if (run != null && askedFor[number] != keys) {
        askedFor[number] = keys;
        find(key, run, found);
      }
    }
    for (int i = 0; i < unlisted.size(); i++) {
      find(key, unlisted.get(i), found);
    }
  }

  @Override
  public void close() throws IOException {
    Closing.all(all);
  }

  private void find(InternalRow key, SortedRun run, List<SortedRun> found) throws IOException {
    if (run.find(key, oldestVisible)) {
      found.add(run);
      if (hidesOlder.test(run.record())) {
        oldestVisible = Math.max(oldestVisible, run.record().sequenceNumber());
      }
    }
  }
}
