package dev.spillway.changelog.records;

import dev.spillway.changelog.split.BucketId;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.compact.IntervalPartition;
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
    RecordCursor open(FilePart part) throws IOException;
  }

  private final List<FilePart> files;
  private final Side side;
  private final Opener opener;
  private final Comparator<InternalRow> keyOrder;
  private int index;
  private @Nullable RecordCursor cursor;
  private @Nullable KeyValue record;

  /** A run of parts that are disjoint and in key order. */
  public SortedRun(
      List<FilePart> files, Side side, Opener opener, Comparator<InternalRow> keyOrder) {
    this.files = files;
    this.side = side;
    this.opener = opener;
    this.keyOrder = keyOrder;
  }

  /** Arranges the files in as few runs as their key ranges allow. */
  public static List<SortedRun> of(
      List<FilePart> parts, Side side, Opener opener, Comparator<InternalRow> keyOrder) {
    IdentityHashMap<DataFileMeta, FilePart> byFile = new IdentityHashMap<>();
    parts.forEach(part -> byFile.put(part.meta(), part));
    List<List<FilePart>> runs = new ArrayList<>();
    for (var section :
        new IntervalPartition(parts.stream().map(FilePart::meta).toList(), keyOrder).partition()) {
      // Sections are disjoint and in order, so a run can continue in the next one.
      for (int i = 0; i < section.size(); i++) {
        if (i == runs.size()) {
          runs.add(new ArrayList<>());
        }
        section.get(i).files().stream().map(byFile::get).forEach(runs.get(i)::add);
      }
    }
    return runs.stream().map(run -> new SortedRun(run, side, opener, keyOrder)).toList();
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

  /** The bucket of that record. */
  public BucketId bucket() {
    return files.get(index).file().bucket();
  }

  public long maxSequenceNumber() {
    return files.stream().mapToLong(file -> newestIn(file.meta())).max().orElseThrow();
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
        || newestIn(file()) < minSequenceNumber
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

  /** Under snapshot ordering, a file's records all take its minimum. */
  public static long newestIn(DataFileMeta file) {
    return Math.max(file.minSequenceNumber(), file.maxSequenceNumber());
  }
}
