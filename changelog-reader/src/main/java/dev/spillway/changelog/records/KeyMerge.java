package dev.spillway.changelog.records;

import dev.spillway.arrow.Closing;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Walks the distinct keys of several runs in order. It closes the runs. */
public final class KeyMerge implements Closeable {
  private final List<SortedRun> runs;
  private final Comparator<InternalRow> keyOrder;
  private final PriorityQueue<SortedRun> byKey;

  /** They move only once the key's records have been used. */
  private final List<SortedRun> onKey;

  public KeyMerge(List<SortedRun> runs, Comparator<InternalRow> keyOrder) {
    this.runs = runs;
    this.keyOrder = keyOrder;
    this.byKey =
        new PriorityQueue<>((a, b) -> keyOrder.compare(a.record().key(), b.record().key()));
    this.onKey = new ArrayList<>(runs);
  }

  /** The next key, or null at the end. It is valid until the next call. */
  public @Nullable InternalRow next() throws IOException {
    for (int i = 0; i < onKey.size(); i++) {
      if (onKey.get(i).advance()) {
        byKey.add(onKey.get(i));
      }
    }
    onKey.clear();
    SortedRun first = byKey.poll();
    if (first == null) {
      return null;
    }
    InternalRow key = first.record().key();
    onKey.add(first);
    while (!byKey.isEmpty() && keyOrder.compare(byKey.element().record().key(), key) == 0) {
      onKey.add(byKey.remove());
    }
    return key;
  }

  /** Adds the runs that stand on the current key to a list. */
  public void addRunsOnKey(List<SortedRun> target) {
    for (int i = 0; i < onKey.size(); i++) {
      target.add(onKey.get(i));
    }
  }

  @Override
  public void close() throws IOException {
    Closing.all(runs);
  }
}
