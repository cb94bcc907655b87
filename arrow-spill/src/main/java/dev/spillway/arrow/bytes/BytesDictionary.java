package dev.spillway.arrow.bytes;

import java.util.Arrays;

/**
 * Numbers distinct byte strings in the order in which they are first seen. Each is stored behind
 * its length, so the storage already is a PLAIN dictionary page.
 */
public final class BytesDictionary extends IdTable {
  private static final int WORD = Long.BYTES;

  private final GrowableBytes storage = new GrowableBytes();
  private int[] ends = new int[17];
  private long[] hashes = new long[16];

  public BytesDictionary() {
    this(1);
  }

  /** One of many, such as a wide table's, which then spend less memory on speed. */
  public BytesDictionary(int tablesInUse) {
    super(tablesInUse);
  }

  /** The source must be the array of a {@link GrowableBytes}, for the room past its end. */
  public int idOf(byte[] source, int from, int length) {
    long hash = hash(source, from, length);
    int[] table = cells;
    int cell = (int) (hash >>> shift);
    for (int id; (id = table[cell] - 1) >= 0; cell = (cell + 1) & (table.length - 1)) {
      // The hash of a value shorter than a word is a bijection of its bytes and length.
      if (hashes[id] == hash
          && length(id) == length
          && (length < WORD || holds(id, source, from, length))) {
        return id;
      }
    }
    return add(source, from, length, hash, cell);
  }

  public byte[] storage() {
    return storage.array();
  }

  public int offset(int id) {
    return ends[id] + Integer.BYTES;
  }

  public int length(int id) {
    return ends[id + 1] - offset(id);
  }

  /** The bytes that the first entries take in the storage. */
  public int bytes(int entries) {
    return ends[entries];
  }

  public long retainedBytes() {
    return 4L * cells.length + 12L * hashes.length + storage.capacity();
  }

  @Override
  public void clear() {
    super.clear();
    storage.clear();
  }

  @Override
  long hashOf(int id) {
    return hashes[id];
  }

  private boolean holds(int id, byte[] source, int from, int length) {
    int start = offset(id);
    return Arrays.equals(storage.array(), start, start + length, source, from, from + length);
  }

  private int add(byte[] source, int from, int length, long hash, int cell) {
    if (size == hashes.length) {
      hashes = Arrays.copyOf(hashes, size * 2);
      ends = Arrays.copyOf(ends, size * 2 + 1);
    }
    storage.writeLow(length, Integer.BYTES);
    storage.write(source, from, length);
    ends[size + 1] = storage.size();
    hashes[size] = hash;
    return occupy(cell);
  }

  private static long hash(byte[] source, int from, int length) {
    if (length < WORD) {
      return mix(GrowableBytes.firstWord(source, from, length) | (long) length << 56);
    }
    long hash = length;
    int last = from + length - WORD;
    for (int at = from; at < last; at += WORD) {
      hash = mix(hash ^ GrowableBytes.longAt(source, at));
    }
    return mix(hash ^ GrowableBytes.longAt(source, last));
  }

  private static long mix(long word) {
    return (word ^ (word >>> 32)) * GOLDEN_RATIO;
  }
}
