package dev.spillway.spark.sink;

import dev.spillway.spark.sink.EventFiles.Chain;
import dev.spillway.spark.sink.EventFiles.KeyHash;
import dev.spillway.spark.sink.EventFiles.Part;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.paimon.utils.IOUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * One task's events, without those that the table has a newer one for. An event in order goes
 * straight through. Late ones wait, and are looked up together.
 *
 * <p>A row ends in its order and the two halves of its key's hash.
 */
final class EventFilter implements Iterator<InternalRow> {
  private static final long WAITING_BYTES = 16 << 20;

  /** What a waiting row costs beside its own bytes. */
  private static final int OVERHEAD = 160;

  private final Iterator<InternalRow> input;
  private final EventFiles files;
  private final Chain earlier;
  private final String name;
  private final Consumer<Part> finished;
  private final List<InternalRow> waiting = new ArrayList<>();
  private long waitingBytes;
  private Iterator<InternalRow> survivors = Collections.emptyIterator();
  private @Nullable InternalRow next;
  private @Nullable DataOutputStream out;
  private long lowest = Long.MAX_VALUE;
  private long highest = Long.MIN_VALUE;

  EventFilter(
      Iterator<InternalRow> input,
      EventFiles files,
      Chain earlier,
      String folder,
      Consumer<Part> finished) {
    this.input = input;
    this.files = files;
    this.earlier = earlier;
    this.name = folder + "/" + TaskContext.get().taskAttemptId();
    this.finished = finished;
    TaskContext.get()
        .addTaskCompletionListener((TaskCompletionListener) task -> IOUtils.closeQuietly(out));
  }

  @Override
  public boolean hasNext() {
    try {
      if (next == null) {
        next = advance();
      }
      return next != null;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot use the versions of earlier events in " + files.root(), e);
    }
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    InternalRow row = Objects.requireNonNull(next);
    next = null;
    return row;
  }

  private @Nullable InternalRow advance() throws IOException {
    while (!survivors.hasNext()) {
      if (waitingBytes < WAITING_BYTES && input.hasNext()) {
        InternalRow row = input.next();
        if (orderOf(row) >= earlier.highest()) {
          return noted(row);
        }
        waiting.add(row.copy());
        waitingBytes += OVERHEAD + ((UnsafeRow) row).getSizeInBytes();
      } else if (waiting.isEmpty()) {
        finish();
        return null;
      } else {
        lookUpWaiting();
      }
    }
    return noted(survivors.next());
  }

  private void lookUpWaiting() throws IOException {
    Map<KeyHash, Long> newest = new HashMap<>();
    waiting.forEach(row -> newest.put(keyOf(row), Long.MIN_VALUE));
    long oldest = waiting.stream().mapToLong(EventFilter::orderOf).min().orElseThrow();
    files.readAbove(
        oldest,
        earlier,
        Chain.NONE,
        (key, order) -> newest.computeIfPresent(key, (same, known) -> Math.max(known, order)));
    survivors =
        waiting.stream()
            .filter(row -> orderOf(row) >= newest.getOrDefault(keyOf(row), Long.MIN_VALUE))
            .toList()
            .iterator();
    waiting.clear();
    waitingBytes = 0;
  }

  private InternalRow noted(InternalRow row) throws IOException {
    if (out == null) {
      out = files.create(name);
    }
    long order = orderOf(row);
    EventFiles.write(out, keyOf(row), order);
    lowest = Math.min(lowest, order);
    highest = Math.max(highest, order);
    return row;
  }

  private void finish() throws IOException {
    if (out != null) {
      out.close();
      out = null;
      finished.accept(new Part(name, lowest, highest));
    }
  }

  private static long orderOf(InternalRow row) {
    return row.getLong(row.numFields() - 3);
  }

  private static KeyHash keyOf(InternalRow row) {
    return new KeyHash(row.getLong(row.numFields() - 2), row.getLong(row.numFields() - 1));
  }
}
