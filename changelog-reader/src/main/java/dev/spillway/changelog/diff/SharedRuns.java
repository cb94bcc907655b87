package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.merge.KeyFinder;
import dev.spillway.arrow.merge.KeyLookup;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.PartRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Finds a key among the records that a step leaves alone, skipping those that newer ones hide. */
final class SharedRuns implements KeyLookup {
  private final RecordLayout layout;
  private final Function<PartRun, KeyFinder> finders;
  private final KeyDirectory directory;
  private final boolean newestHidesOlder;

  // By their number in the directory. Most are never asked, and a file that is not shared has none.
  private final @Nullable FilePart[] listedParts;
  private final @Nullable KeyFinder[] listed;

  /** The last key for which each of those was asked. Two of its keys may have the same hash. */
  private final long[] askedFor;

  /** The newest first. */
  private final List<KeyFinder> unlisted;

  private final List<KeyFinder> all = new ArrayList<>();
  private long keys;
  private long oldestVisible;

  SharedRuns(
      RecordLayout layout,
      List<FilePart> parts,
      Function<PartRun, KeyFinder> finders,
      KeyDirectory directory,
      boolean newestHidesOlder,
      Comparator<InternalRow> keyOrder) {
    this.layout = layout;
    this.finders = finders;
    this.directory = directory;
    this.newestHidesOlder = newestHidesOlder;
    this.listedParts = new FilePart[directory.fileCount()];
    this.listed = new KeyFinder[listedParts.length];
    this.askedFor = new long[listedParts.length];
    List<FilePart> others = new ArrayList<>();
    for (FilePart part : parts) {
      int number = directory.numberOf(part);
      if (number < 0) {
        others.add(part);
      } else {
        listedParts[number] = part;
      }
    }
    this.unlisted =
        PartRun.of(others, keyOrder).stream()
            .sorted(Comparator.comparingLong(SharedRuns::newestIn).reversed())
            .map(finders)
            .toList();
    all.addAll(unlisted);
  }

  @Override
  public boolean find(Batch block, int[] rows, int from, int to) throws IOException {
    int row = rows[from];
    oldestVisible = Long.MIN_VALUE;
    keys++;
    for (int entry = directory.first(block, row); entry >= 0; entry = directory.next(entry)) {
      int number = directory.fileOf(entry);
      if (directory.newestUpTo(number) < oldestVisible) {
        break;
      }
      FilePart part = listedParts[number];
      if (part != null && askedFor[number] != keys) {
        askedFor[number] = keys;
        find(block, row, finderOf(number, part));
      }
    }
    for (int i = 0; i < unlisted.size(); i++) {
      find(block, row, unlisted.get(i));
    }
    return true;
  }

  @Override
  public void flush() {
    all.forEach(KeyFinder::flush);
  }

  @Override
  public void close() throws IOException {
    Closing.all(all);
  }

  private KeyFinder finderOf(int number, FilePart part) {
    KeyFinder finder = listed[number];
    if (finder == null) {
      finder = finders.apply(new PartRun(part.file().bucket(), List.of(part)));
      listed[number] = finder;
      all.add(finder);
    }
    return finder;
  }

  private void find(Batch block, int row, KeyFinder run) throws IOException {
    if (run.seek(
        layout.sortBytes(block), row, layout.keyLengths(block).intAt(row), oldestVisible)) {
      run.appendTo(block);
      // A retraction may be ignored, by 'ignore-delete'.
      if (newestHidesOlder && !run.isRetraction()) {
        oldestVisible = Math.max(oldestVisible, run.sequence());
      }
    }
  }

  private static long newestIn(PartRun run) {
    return run.files().stream().mapToLong(MergeSemantics::newestIn).max().orElseThrow();
  }
}
