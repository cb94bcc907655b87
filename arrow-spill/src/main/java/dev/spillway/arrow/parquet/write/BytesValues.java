package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.BytesDictionary;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import java.util.Arrays;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.shade.org.apache.parquet.io.api.Binary;

/** Strings and binary values, and the fixed-length ones, which PLAIN writes without a length. */
final class BytesValues extends ValueEncoder {
  private final PhysicalType form;
  private final int lengthBytes;
  private final BytesDictionary dictionary;

  BytesValues(PhysicalType form, ColumnDescriptor column, int leaves, EncoderScratch scratch) {
    // Version 1 files have no dictionaries for wide decimals.
    super(column, form != PhysicalType.WIDE_DECIMAL, scratch);
    this.form = form;
    this.dictionary = new BytesDictionary(leaves);
    this.lengthBytes = form == PhysicalType.BYTES ? Integer.BYTES : 0;
  }

  @Override
  long appendPlain(Column leaf, int from, int to) {
    int start = plain.size();
    count += ((BytesColumn) leaf).copyValues(from, to, lengthBytes > 0, plain);
    return (long) plain.size() - start;
  }

  @Override
  long appendIds(Column leaf, int from, int to) {
    BytesColumn column = (BytesColumn) leaf;
    int first = column.offset(from);
    GrowableBytes values = scratch.values;
    values.extend(column.offset(to) - first);
    byte[] source = values.array();
    column.copyTo(from, to, source, 0);
    int[] target = ids;
    int next = count;
    int start = 0;
    for (int row = from; row < to; row++) {
      int end = column.offset(row + 1) - first;
      if (end > start || !column.isNull(row)) {
        target[next++] = dictionary.idOf(source, start, end - start);
      }
      start = end;
    }
    long raw = start + (long) lengthBytes * (next - count);
    count = next;
    values.clear();
    return raw;
  }

  @Override
  void decodeIds() {
    for (int i = 0; i < count; i++) {
      writeEntry(ids[i], plain);
    }
  }

  @Override
  void addBounds(Statistics<?> statistics, boolean fromIds) {
    byte[] bytes = fromIds ? dictionary.storage() : plain.array();
    Bounds bounds = new Bounds(bytes, form, statistics);
    if (fromIds) {
      boolean[] used = new boolean[dictionary.size()];
      for (int i = 0; i < count; i++) {
        used[ids[i]] = true;
      }
      for (int id = 0; id < used.length; id++) {
        if (used[id]) {
          bounds.offer(dictionary.offset(id), dictionary.length(id));
        }
      }
    } else {
      int fixedLength = plain.size() / count;
      for (int at = 0; at < plain.size(); ) {
        int length = lengthBytes == 0 ? fixedLength : GrowableBytes.intAt(bytes, at);
        bounds.offer(at + lengthBytes, length);
        at += lengthBytes + length;
      }
    }
    bounds.finish();
  }

  @Override
  int dictionarySize() {
    return dictionary.size();
  }

  @Override
  long dictionaryBytes(int entries) {
    return dictionary.bytes(entries) - (long) (Integer.BYTES - lengthBytes) * entries;
  }

  @Override
  BytesInput dictionary(int entries) {
    if (lengthBytes > 0) {
      return BytesInput.from(dictionary.storage(), 0, dictionary.bytes(entries));
    }
    GrowableBytes page = scratch.page;
    page.clear();
    for (int id = 0; id < entries; id++) {
      writeEntry(id, page);
    }
    return BytesInput.from(page.array(), 0, page.size());
  }

  @Override
  void clearDictionary() {
    dictionary.clear();
  }

  @Override
  long retainedBytes() {
    return super.retainedBytes() + dictionary.retainedBytes();
  }

  private void writeEntry(int id, GrowableBytes out) {
    out.write(
        dictionary.storage(),
        dictionary.offset(id) - lengthBytes,
        dictionary.length(id) + lengthBytes);
  }

  /**
   * Finds the extremes among borrowed bytes, mostly by their first word, and copies only those two.
   */
  private static final class Bounds {
    private final byte[] bytes;
    private final PhysicalType form;
    private final Statistics<?> statistics;
    // Flips the top bit, so that signed comparison orders unsigned bytes. Decimals are signed
    // already.
    private final long flip;
    private long minWord = Long.MAX_VALUE;
    private long maxWord = Long.MIN_VALUE;
    private int minAt = -1;
    private int minLength;
    private int maxAt = -1;
    private int maxLength;

    Bounds(byte[] bytes, PhysicalType form, Statistics<?> statistics) {
      this.bytes = bytes;
      this.form = form;
      this.statistics = statistics;
      this.flip = form == PhysicalType.WIDE_DECIMAL ? 0 : Long.MIN_VALUE;
    }

    void offer(int at, int length) {
      if (form == PhysicalType.INT96) {
        // The format gives this type no order, so parquet-java's own is the one to match.
        add(at, length);
        return;
      }
      long word = Long.reverseBytes(GrowableBytes.firstWord(bytes, at, length)) ^ flip;
      if (word < minWord
          || (word == minWord && (minAt < 0 || compare(at, length, minAt, minLength) < 0))) {
        minWord = word;
        minAt = at;
        minLength = length;
      }
      if (word > maxWord
          || (word == maxWord && (maxAt < 0 || compare(at, length, maxAt, maxLength) > 0))) {
        maxWord = word;
        maxAt = at;
        maxLength = length;
      }
    }

    void finish() {
      if (minAt >= 0) {
        add(minAt, minLength);
        add(maxAt, maxLength);
      }
    }

    private void add(int at, int length) {
      statistics.updateStats(Binary.fromReusedByteArray(bytes, at, length));
    }

    private int compare(int at, int length, int otherAt, int otherLength) {
      return Arrays.compareUnsigned(bytes, at, at + length, bytes, otherAt, otherAt + otherLength);
    }
  }
}
