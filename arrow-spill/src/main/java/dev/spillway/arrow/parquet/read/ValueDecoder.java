package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.parquet.format.ByteCursor;
import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.format.DeltaDecoder;
import org.apache.paimon.shade.org.apache.parquet.format.Encoding;
import org.apache.paimon.shade.org.apache.parquet.io.ParquetDecodingException;

/** Reads a page that holds its values itself, and not their ids, a stretch at a time. */
sealed interface ValueDecoder {
  /** Makes the next values those of the target. */
  void read(int count, PlainValues target);

  /** How many values may be asked for at once. */
  default int mostAtOnce() {
    return Integer.MAX_VALUE;
  }

  /**
   * For a page of this many entries.
   *
   * @param scratch holds the values of the encodings that are not plain
   */
  static ValueDecoder of(
      Encoding encoding, ByteCursor page, int entries, PlainValues form, GrowableBytes scratch) {
    // A page of nulls need not have even the header of its encoding.
    if (encoding == Encoding.PLAIN || page.left() == 0) {
      return new Plain(page);
    } else if (encoding == Encoding.DELTA_BINARY_PACKED && form.areNumbers) {
      return new DeltaNumbers(new DeltaDecoder(page), scratch);
    } else if (encoding == Encoding.DELTA_LENGTH_BYTE_ARRAY && !form.areNumbers) {
      return new DeltaLengths(Lengths.at(page, entries).values(), page);
    } else if (encoding == Encoding.DELTA_BYTE_ARRAY && !form.areNumbers) {
      return new DeltaStrings(page, entries, scratch);
    } else if (encoding == Encoding.BYTE_STREAM_SPLIT && form.width > 0) {
      return new SplitStreams(page, form.width, scratch);
    }
    throw new ParquetDecodingException(
        "a page's encoding, " + encoding + ", does not fit its type");
  }

  /** PLAIN. */
  record Plain(ByteCursor page) implements ValueDecoder {
    @Override
    public void read(int count, PlainValues target) {
      target.parse(page, count);
    }
  }

  /** DELTA_BINARY_PACKED. */
  record DeltaNumbers(DeltaDecoder deltas, GrowableBytes scratch) implements ValueDecoder {
    @Override
    public void read(int count, PlainValues target) {
      scratch.clear();
      scratch.extend((long) count * target.width);
      for (int i = 0; i < count; i++) {
        GrowableBytes.setLong(scratch.array(), i * target.width, deltas.next());
      }
      target.parse(new ByteCursor(scratch.array(), 0, scratch.size()), count);
    }
  }

  /** DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes. */
  record DeltaLengths(DeltaDecoder lengths, ByteCursor page) implements ValueDecoder {
    @Override
    public void read(int count, PlainValues target) {
      target.expect(page.array(), count);
      for (int i = 0; i < count; i++) {
        int length = (int) lengths.next();
        target.set(i, page.take(length), length);
      }
    }
  }

  /** Lengths as deltas, whose end can only be found by reading them all. */
  record Lengths(DeltaDecoder values, int longest) {
    /** Moves the cursor past them. */
    static Lengths at(ByteCursor page, int entries) {
      DeltaDecoder values = new DeltaDecoder(page.copy());
      DeltaDecoder ahead = new DeltaDecoder(page);
      Damage.unless(ahead.left() <= entries, "a page has more lengths than values");
      int longest = 0;
      while (ahead.left() > 0) {
        longest = Math.max(longest, (int) ahead.next());
      }
      return new Lengths(values, longest);
    }
  }

  /** DELTA_BYTE_ARRAY: each value shares a prefix with the one before it. */
  final class DeltaStrings implements ValueDecoder {
    private static final long MOST_BYTES = 1 << 20;

    private final Lengths prefixes;
    private final Lengths suffixes;
    private final ByteCursor page;
    private final GrowableBytes scratch;
    private int lastStart;
    private int lastLength;

    DeltaStrings(ByteCursor page, int entries, GrowableBytes scratch) {
      this.prefixes = Lengths.at(page, entries);
      this.suffixes = Lengths.at(page, entries);
      this.page = page;
      this.scratch = scratch;
    }

    /** Shared prefixes let a small page stand for any number of bytes. */
    @Override
    public int mostAtOnce() {
      return (int) Math.max(1, MOST_BYTES / (1L + prefixes.longest() + suffixes.longest()));
    }

    @Override
    public void read(int count, PlainValues target) {
      System.arraycopy(scratch.array(), lastStart, scratch.array(), 0, lastLength);
      lastStart = 0;
      scratch.truncate(lastLength);
      target.expect(scratch.array(), count);
      for (int i = 0; i < count; i++) {
        int prefix = (int) prefixes.values().next();
        int suffix = (int) suffixes.values().next();
        Damage.unless(prefix >= 0 && prefix <= lastLength, "a prefix is longer than its value");
        int from = page.take(suffix);
        int start = scratch.extend((long) prefix + suffix);
        System.arraycopy(scratch.array(), lastStart, scratch.array(), start, prefix);
        System.arraycopy(page.array(), from, scratch.array(), start + prefix, suffix);
        lastStart = start;
        lastLength = prefix + suffix;
        target.set(i, start, lastLength);
      }
      target.bytes = scratch.array();
    }
  }

  /** BYTE_STREAM_SPLIT: the first bytes of all values, then the second bytes, and so on. */
  final class SplitStreams implements ValueDecoder {
    private final ByteCursor firstBytes;
    private final int total;
    private final GrowableBytes scratch;

    SplitStreams(ByteCursor page, int width, GrowableBytes scratch) {
      Damage.unless(page.left() % width == 0, "a page's streams differ in length");
      this.total = page.left() / width;
      this.firstBytes = page.split(total);
      this.scratch = scratch;
    }

    @Override
    public void read(int count, PlainValues target) {
      int from = firstBytes.take(count);
      int width = target.width;
      scratch.clear();
      scratch.extend((long) count * width);
      byte[] streams = firstBytes.array();
      byte[] joined = scratch.array();
      for (int part = 0; part < width; part++) {
        for (int i = 0; i < count; i++) {
          joined[i * width + part] = streams[from + part * total + i];
        }
      }
      target.parse(new ByteCursor(joined, 0, scratch.size()), count);
    }
  }
}
