package dev.spillway.arrow.route;

import java.util.Arrays;

/**
 * A map from key hashes to buckets, of 8 to 16 bytes an entry. It grows a segment at a time, so it
 * never holds two copies of itself.
 */
final class HashBuckets {
  static final int ABSENT = -1;

  private static final int SEGMENT_BITS = 4;
  private static final int SEGMENTS = 1 << SEGMENT_BITS;
  private static final int CELL_BYTES = Integer.BYTES + Character.BYTES;

  private final int[][] hashes = new int[SEGMENTS][];
  // A bucket plus one, or zero in a free cell.
  private final char[][] buckets = new char[SEGMENTS][];
  private final int[] sizes = new int[SEGMENTS];

  /** Takes each entry. */
  interface Visitor {
    void accept(int hash, int bucket);
  }

  HashBuckets(long expected) {
    int cells = Math.toIntExact(expected / SEGMENTS * 7 / 5 + 4);
    for (int segment = 0; segment < SEGMENTS; segment++) {
      hashes[segment] = new int[cells];
      buckets[segment] = new char[cells];
    }
  }

  int get(int hash) {
    int segment = hash >>> -SEGMENT_BITS;
    return buckets[segment][cellOf(segment, hash)] - 1;
  }

  void put(int hash, int bucket) {
    int segment = hash >>> -SEGMENT_BITS;
    int cell = cellOf(segment, hash);
    sizes[segment] += buckets[segment][cell] == 0 ? 1 : 0;
    hashes[segment][cell] = hash;
    buckets[segment][cell] = (char) (bucket + 1);
    if (sizes[segment] > hashes[segment].length / 4 * 3) {
      grow(segment);
    }
  }

  long size() {
    return Arrays.stream(sizes).asLongStream().sum();
  }

  void forEach(Visitor visitor) {
    for (int segment = 0; segment < SEGMENTS; segment++) {
      for (int cell = 0; cell < hashes[segment].length; cell++) {
        if (buckets[segment][cell] != 0) {
          visitor.accept(hashes[segment][cell], buckets[segment][cell] - 1);
        }
      }
    }
  }

  long retainedBytes() {
    long bytes = 0;
    for (int[] segment : hashes) {
      bytes += (long) CELL_BYTES * segment.length;
    }
    return bytes;
  }

  /** The hash's cell, or the free one where it belongs. The hashes are Murmur3's, so well mixed. */
  private int cellOf(int segment, int hash) {
    int[] keys = hashes[segment];
    char[] values = buckets[segment];
    int cell =
        (int) ((Integer.toUnsignedLong(hash << SEGMENT_BITS) * keys.length) >>> Integer.SIZE);
    while (values[cell] != 0 && keys[cell] != hash) {
      cell = cell + 1 == keys.length ? 0 : cell + 1;
    }
    return cell;
  }

  private void grow(int segment) {
    int[] oldHashes = hashes[segment];
    char[] oldBuckets = buckets[segment];
    int cells = 2 * oldHashes.length;
    hashes[segment] = new int[cells];
    buckets[segment] = new char[cells];
    for (int old = 0; old < oldHashes.length; old++) {
      if (oldBuckets[old] != 0) {
        int cell = cellOf(segment, oldHashes[old]);
        hashes[segment][cell] = oldHashes[old];
        buckets[segment][cell] = oldBuckets[old];
      }
    }
  }
}
