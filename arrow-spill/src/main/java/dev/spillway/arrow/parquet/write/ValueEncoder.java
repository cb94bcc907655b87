package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.Encoding;
import org.apache.paimon.shade.org.apache.parquet.column.page.DictionaryPage;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column chunk, a page at a time. This class decides between a dictionary and
 * PLAIN by parquet-java's rules, which keeps files the size of stock's: the dictionary must pay for
 * itself on the first page, and is given up when it outgrows its page.
 */
abstract sealed class ValueEncoder permits NumberValues, BytesValues {
  private static final int PROBE_VALUES = 2048;
  // A dictionary that fails on fewer values says little about the column.
  private static final int TELLING_VALUES = 8192;

  @SuppressWarnings("deprecation") // What version 1 files name both kinds of dictionary page.
  private static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

  final EncoderScratch scratch;
  final PrimitiveType type;
  final GrowableBytes plain = new GrowableBytes();
  int[] ids = new int[0];

  /** The values in the page. */
  int count;

  private final List<String> column;
  private final boolean dictionaryAllowed;
  private boolean usingDictionary;
  private boolean probing;
  private long rawBytes;
  // The entries that written pages refer to. Later ones are dropped by a fall-back.
  private int usedEntries;

  ValueEncoder(ColumnDescriptor column, boolean suitsDictionary, EncoderScratch scratch) {
    this.scratch = scratch;
    this.column = List.of(column.getPath());
    this.type = column.getPrimitiveType();
    this.dictionaryAllowed = suitsDictionary && scratch.settings().usesDictionary(column);
  }

  /** For one of a file's {@code leaves} columns. */
  static ValueEncoder of(
      PhysicalType form, ColumnDescriptor column, int leaves, EncoderScratch scratch) {
    return switch (form) {
      case BYTES, WIDE_DECIMAL, INT96 -> new BytesValues(form, column, leaves, scratch);
      case BOOLEAN, INT, LONG, FLOAT, DOUBLE -> new NumberValues(form, column, leaves, scratch);
      case ARRAY, MAP, STRUCT -> throw new IllegalArgumentException(form + " is no leaf");
    };
  }

  final void startChunk() {
    clearDictionary();
    usingDictionary = dictionaryAllowed;
    probing = scratch.mostlyDistinct.contains(column);
    usedEntries = 0;
  }

  /** Appends the values of a range of the leaf column that are not null. */
  final void append(Column leaf, int from, int to) {
    if (!usingDictionary) {
      rawBytes += appendPlain(leaf, from, to);
      return;
    }
    if (ids.length < count + to - from) {
      ids = Arrays.copyOf(ids, Math.max(count + to - from, ids.length * 2));
    }
    rawBytes += appendIds(leaf, from, to);
    if (dictionaryBytes(dictionarySize()) > scratch.settings().dictionaryBytes() || failsProbe()) {
      fallBack();
    }
  }

  /** The page's size if it were PLAIN, which is what a fall-back would make it. */
  final long rawBytes() {
    return rawBytes;
  }

  final long bufferedBytes() {
    return rawBytes + dictionaryBytes(usedEntries);
  }

  long retainedBytes() {
    return plain.capacity() + 4L * ids.length;
  }

  /** The page's statistics, but for its null count. */
  final Statistics<?> statistics() {
    Statistics<?> statistics = Statistics.createStats(type);
    if (count > 0) {
      addBounds(statistics, usingDictionary);
    }
    return statistics;
  }

  /** Writes the page's values, starts the next page, and tells how they are encoded. */
  final Encoding flushPage(GrowableBytes out) {
    if (usingDictionary) {
      writeIds(out);
    }
    if (!usingDictionary) {
      writePlain(out);
    }
    plain.clear();
    if (ids.length > 4L * scratch.settings().pageEntries()) {
      ids = new int[0];
    }
    count = 0;
    rawBytes = 0;
    return usingDictionary ? DICTIONARY : Encoding.PLAIN;
  }

  /** The chunk's dictionary, if any page refers to one. */
  final @Nullable DictionaryPage dictionaryPage() {
    return usedEntries == 0
        ? null
        : new DictionaryPage(dictionary(usedEntries), usedEntries, DICTIONARY);
  }

  void writePlain(GrowableBytes out) {
    out.write(plain.array(), 0, plain.size());
  }

  /** Appends to {@link #plain}, and returns the values' raw bytes. */
  abstract long appendPlain(Column leaf, int from, int to);

  /** Appends to {@link #ids}, and returns the values' raw bytes. */
  abstract long appendIds(Column leaf, int from, int to);

  /** Writes the values that the page's ids stand for to {@link #plain}. */
  abstract void decodeIds();

  abstract void addBounds(Statistics<?> statistics, boolean fromIds);

  abstract int dictionarySize();

  abstract long dictionaryBytes(int entries);

  abstract BytesInput dictionary(int entries);

  abstract void clearDictionary();

  /** A column that wasted its last dictionary gets a short trial instead of a whole page. */
  private boolean failsProbe() {
    if (!probing || count < PROBE_VALUES) {
      return false;
    }
    probing = false;
    return dictionarySize() > count - count / 128;
  }

  private void writeIds(GrowableBytes out) {
    int start = out.size();
    int width = RunLengthHybrid.bitWidth(Math.max(0, dictionarySize() - 1));
    out.write(width);
    RunLengthHybrid.encode(ids, count, width, out);
    if (usedEntries == 0) {
      if (out.size() - start + dictionaryBytes(dictionarySize()) >= rawBytes) {
        out.truncate(start);
        fallBack();
        return;
      }
      scratch.mostlyDistinct.remove(column);
    }
    probing = false;
    usedEntries = dictionarySize();
  }

  private void fallBack() {
    if (usedEntries == 0 && count >= TELLING_VALUES) {
      scratch.mostlyDistinct.add(column);
    }
    decodeIds();
    usingDictionary = false;
  }
}
