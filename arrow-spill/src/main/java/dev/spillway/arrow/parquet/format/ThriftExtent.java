package dev.spillway.arrow.parquet.format;

import org.apache.paimon.shade.org.apache.parquet.io.ParquetDecodingException;

/**
 * Finds where a struct in Thrift's compact protocol ends. Thrift's own reader allocates a list or a
 * string by the size that the bytes claim, so it is only given structs that are known to hold all
 * that they claim.
 */
public final class ThriftExtent {
  private static final int MAX_DEPTH = 32;
  private static final int TRUE = 1;
  private static final int FALSE = 2;
  private static final int BYTE = 3;
  private static final int SHORT = 4;
  private static final int INT = 5;
  private static final int LONG = 6;
  private static final int DOUBLE = 7;
  private static final int BINARY = 8;
  private static final int LIST = 9;
  private static final int STRUCT = 12;

  private ThriftExtent() {}

  /** The struct's length, or -1 if these bytes hold no whole one. */
  public static int of(byte[] bytes, int from, int to) {
    ByteCursor input = new ByteCursor(bytes, from, to);
    try {
      skipValue(input, STRUCT, 0);
      return input.position() - from;
    } catch (ParquetDecodingException unfinished) {
      return -1;
    }
  }

  /** Parquet's structs have no sets and no maps. */
  private static void skipValue(ByteCursor input, int type, int depth) {
    Damage.unless(depth < MAX_DEPTH, "metadata is nested too deeply");
    switch (type) {
      case TRUE, FALSE, BYTE -> input.take(1);
      case SHORT, INT, LONG -> input.varLong();
      case DOUBLE -> input.take(Double.BYTES);
      case BINARY -> input.take(input.varLong());
      case LIST -> {
        int header = input.unsignedByte();
        long size = header >>> 4 == 15 ? input.varLong() : header >>> 4;
        Damage.unless(size >= 0, "a list has a negative size");
        for (long i = 0; i < size; i++) {
          skipValue(input, header & 15, depth + 1);
        }
      }
      case STRUCT -> {
        for (int header = input.unsignedByte(); header != 0; header = input.unsignedByte()) {
          if (header >>> 4 == 0) {
            input.varLong();
          }
          // A boolean field's value is in its header.
          if ((header & 15) != TRUE && (header & 15) != FALSE) {
            skipValue(input, header & 15, depth + 1);
          }
        }
      }
      default -> throw new ParquetDecodingException("metadata has a value of no known type");
    }
  }
}
