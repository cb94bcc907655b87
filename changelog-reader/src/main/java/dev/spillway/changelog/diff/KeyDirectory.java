package dev.spillway.changelog.diff;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.changelog.cache.ReadMemory;
import dev.spillway.changelog.cache.SplitFiles;
import dev.spillway.changelog.split.FilePart;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.utils.LongArrayList;

/**
 * Tells from a key's hash which level-0 files may hold it. Where nothing compacts, each commit
 * overlaps all earlier ones, and asking every file for every key would take quadratic time.
 */
final class KeyDirectory {
  /** With fewer files or steps, probing each file costs less than listing its keys. */
  private static final int WORTHWHILE = 8;

  private static final int BYTES_PER_ENTRY = 4 * Integer.BYTES;
  private static final int MAX_ENTRIES = 1 << 24;

  private final SplitFiles files;
  private final ReadMemory.Share memory;
  private final RecordMerge merge;
  private final Map<String, Integer> numbers = new HashMap<>();

  /** For each file, the highest sequence number in it or in any that was listed before it. */
  private final LongArrayList newest = new LongArrayList(16);

  // An entry for each record. Those of one slot are chained, the last listed first.
  private int[] slots = new int[0];
  private int[] hashes = new int[0];
  private int[] fileNumbers = new int[0];
  private int[] chain = new int[0];
  private int size;

  KeyDirectory(SplitFiles files, RecordMerge merge, ReadMemory.Share memory) {
    this.files = files;
    this.memory = memory;
    this.merge = merge;
  }

  /** Lists the keys of those shared files for which it pays, as far as memory allows. */
  void cover(List<FilePart> shared, int stepsLeft) throws IOException {
    List<FilePart> fresh = shared.stream().filter(part -> part.meta().level() == 0).toList();
    if (fresh.size() < WORTHWHILE || (numbers.isEmpty() && stepsLeft < WORTHWHILE)) {
      return;
    }
    for (FilePart part : fresh) {
      if (numberOf(part) < 0 && makeRoom(part.meta().rowCount())) {
        list(part);
      }
    }
  }

  int fileCount() {
    return numbers.size();
  }

  /** The file's number, or -1 if its keys are not listed. */
  int numberOf(FilePart part) {
    return numbers.getOrDefault(part.file().name(), -1);
  }

  long newestUpTo(int fileNumber) {
    return newest.get(fileNumber);
  }

  /** The last listed entry that may be this key, or -1. */
  int first(Batch records, int row) {
    if (size == 0) {
      return -1;
    }
    int hash = hashOfKey(records, row);
    return skipOthers(slots[hash & (slots.length - 1)], hash);
  }

  /** The one listed before it, or -1. */
  int next(int entry) {
    return skipOthers(chain[entry], hashes[entry]);
  }

  int fileOf(int entry) {
    return fileNumbers[entry];
  }

  private int skipOthers(int start, int hash) {
    int entry = start;
    while (entry >= 0 && hashes[entry] != hash) {
      entry = chain[entry];
    }
    return entry;
  }

  private void list(FilePart part) throws IOException {
    int number = numbers.size();
    try (BatchSource run =
        merge.run(
            List.of(part.meta()),
            file -> files.openChanged(FilePart.whole(part.file()), false, true))) {
      for (Batch records = run.next(); records != null; records = run.next()) {
        for (int row = 0; row < records.rows(); row++) {
          hashes[size] = hashOfKey(records, row);
          fileNumbers[size] = number;
          link(size++);
        }
      }
    }
    numbers.put(part.file().name(), number);
    long sequence = MergeSemantics.newestIn(part.meta());
    newest.add(number == 0 ? sequence : Math.max(sequence, newest.get(number - 1)));
  }

  private int hashOfKey(Batch records, int row) {
    int length = merge.layout().keyLengths(records).intAt(row);
    return RowHashes.of(0, merge.layout().sortBytes(records), row, length);
  }

  private void link(int entry) {
    int slot = hashes[entry] & (slots.length - 1);
    chain[entry] = slots[slot];
    slots[slot] = entry;
  }

  private boolean makeRoom(long entries) {
    long needed = size + entries;
    if (needed <= slots.length) {
      return true;
    }
    long capacity = 2 * Long.highestOneBit(needed);
    if (capacity > MAX_ENTRIES || !memory.tryResize(capacity * BYTES_PER_ENTRY)) {
      return false;
    }
    hashes = Arrays.copyOf(hashes, (int) capacity);
    fileNumbers = Arrays.copyOf(fileNumbers, (int) capacity);
    chain = new int[(int) capacity];
    slots = new int[(int) capacity];
    Arrays.fill(slots, -1);
    for (int entry = 0; entry < size; entry++) {
      link(entry);
    }
    return true;
  }
}
