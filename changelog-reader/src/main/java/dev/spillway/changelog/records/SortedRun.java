package dev.spillway.changelog.records;

import dev.spillway.changelog.split.BucketFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.jspecify.annotations.Nullable;

/** Files with disjoint key ranges, read as one. At most one of them is open at a time. */
public final class SortedRun implements Closeable {
  /** The side of a commit on which a run's files are live. */
  public enum Side {
    BEFORE,
    AFTER,
    BOTH
  }

  /** Opens one file of a run. */
  public interface Opener {
    RecordCursor open(BucketFile file) throws IOException;
  }

  private final List<BucketFile> files = new ArrayList<>();
  private final Side side;
  private final Opener opener;
  private final Comparator<InternalRow> keyOrder;
  private int index;
  private @Nullable RecordCursor cursor;
  private @Nullable KeyValue record;

  private SortedRun(Side side, Opener opener, Comparator<InternalRow> keyOrder) {
    this.side = side;
    this.opener = opener;
    this.keyOrder = keyOrder;
  }

  /** Arranges the files in as few runs as their key ranges allow. */
  public static List<SortedRun> of(
      List<BucketFile> files, Side side, Opener opener, Comparator<InternalRow> keyOrder) {
    List<BucketFile> byStart = new ArrayList<>(files);
    byStart.sort(Comparator.comparing(file -> file.meta().minKey(), keyOrder));
    PriorityQueue<SortedRun> byEnd =
        new PriorityQueue<>(Comparator.comparing(SortedRun::maxKey, keyOrder));
    for (BucketFile file : byStart) {
      SortedRun shortest = byEnd.peek();
      boolean fits =
          shortest != null && keyOrder.compare(shortest.maxKey(), file.meta().minKey()) < 0;
      SortedRun run = fits ? byEnd.remove() : new SortedRun(side, opener, keyOrder);
      run.files.add(file);
      byEnd.add(run);
    }
    return new ArrayList<>(byEnd);
  }

  public Side side() {
    return side;
  }

  /** The record that the last successful move reached. */
  public KeyValue record() {
    return Objects.requireNonNull(record);
  }

  /** The file of that record. */
  public DataFileMeta file() {
    return files.get(index).meta();
  }

  public long maxSequenceNumber() {
    return files.stream().mapToLong(file -> maxSequenceNumber(file.meta())).max().orElseThrow();
  }

  /** Moves to the next record, if there is one. */
  public boolean advance() throws IOException {
    for (; index < files.size(); index++) {
      record = cursor().next();
      if (record != null) {
        return true;
      }
      close();
    }
    return false;
  }

  /** Moves to this key, if it is there. Files whose records are all older are not opened. */
  public boolean find(InternalRow key, long minSequenceNumber) throws IOException {
    while (index < files.size() && keyOrder.compare(key, file().maxKey()) > 0) {
      close();
      index++;
    }
    if (index == files.size()
        || maxSequenceNumber(file()) < minSequenceNumber
        || (cursor == null && keyOrder.compare(key, file().minKey()) < 0)) {
      return false;
    }
    record = cursor().find(key);
    return record != null;
  }

  @Override
  public void close() throws IOException {
    RecordCursor open = cursor;
    cursor = null;
    if (open != null) {
      open.close();
    }
  }

  private RecordCursor cursor() throws IOException {
    if (cursor == null) {
      cursor = opener.open(files.get(index));
    }
    return cursor;
  }

  private BinaryRow maxKey() {
    return files.get(files.size() - 1).meta().maxKey();
  }

  /** Under snapshot ordering, a file's records all take its minimum. */
  private static long maxSequenceNumber(DataFileMeta file) {
    return Math.max(file.minSequenceNumber(), file.maxSequenceNumber());
  }
}
