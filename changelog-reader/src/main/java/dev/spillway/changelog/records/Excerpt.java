package dev.spillway.changelog.records;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;

/** The records of one file whose keys are in some other files. It closes all their cursors. */
public final class Excerpt implements RecordSource {
  private record Head(RecordCursor cursor, InternalRow key) {}

  private final RecordCursor file;
  private final Comparator<InternalRow> keyOrder;
  private final PriorityQueue<Head> byKey;
  private final List<Closeable> cursors = new ArrayList<>();

  /** The cursors whose key has been looked up, and which must move before the next. */
  private final List<RecordCursor> used = new ArrayList<>();

  public Excerpt(RecordCursor file, Comparator<InternalRow> keyOrder) {
    this.file = file;
    this.keyOrder = keyOrder;
    this.byKey = new PriorityQueue<>(Comparator.comparing(Head::key, keyOrder));
    cursors.add(file);
  }

  /** Asks for every key of these records. Call it before the first {@link #next}. */
  public void include(RecordCursor keys) {
    cursors.add(keys);
    used.add(keys);
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    for (InternalRow key = nextKey(); key != null; key = nextKey()) {
      KeyValue record = file.find(key);
      if (record != null) {
        return record;
      }
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    try {
      IOUtils.closeAll(cursors);
    } catch (Exception e) {
      throw new IOException("Cannot close the files of an excerpt", e);
    }
  }

  private @Nullable InternalRow nextKey() throws IOException {
    for (RecordCursor cursor : used) {
      KeyValue record = cursor.next();
      if (record != null) {
        byKey.add(new Head(cursor, record.key()));
      }
    }
    used.clear();
    Head first = byKey.poll();
    if (first == null) {
      return null;
    }
    used.add(first.cursor());
    while (!byKey.isEmpty() && keyOrder.compare(byKey.element().key(), first.key()) == 0) {
      used.add(byKey.remove().cursor());
    }
    return first.key();
  }
}
