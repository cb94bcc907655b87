package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.format.ThriftExtent;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.shade.parquet.org.apache.thrift.TBase;
import org.apache.paimon.shade.parquet.org.apache.thrift.TConfiguration;
import org.apache.paimon.shade.parquet.org.apache.thrift.TException;
import org.apache.paimon.shade.parquet.org.apache.thrift.protocol.TCompactProtocol;
import org.apache.paimon.shade.parquet.org.apache.thrift.transport.TIOStreamTransport;

/**
 * A buffer that slides over a part of a file. Its reads grow while they follow each other, since a
 * request to an object store is dear, and start small again after a jump.
 */
final class ReadAhead {
  static final int SMALLEST_READ = 64 << 10;
  private static final int GROWTH = 8;
  private static final int USUAL_HEADER = 256;
  private final Source file;
  final long start;
  final long end;
  private final boolean shared;
  private final int largestRead;
  private byte[] bytes = new byte[0];
  private long held;
  private int size;
  private long nextRead;
  private long structEnd;

  /** A file's stream, and the most to ask it for in one call. */
  record Source(SeekableInputStream stream, int slice) {}

  /** A part that is no longer than {@code largestRead} is read whole, if {@code shared}. */
  ReadAhead(Source file, long start, long end, int largestRead, boolean shared) {
    this.file = file;
    this.start = start;
    this.shared = shared;
    this.end = end;
    this.largestRead = largestRead;
  }

  /** Valid until the next {@link #load}. */
  byte[] array() {
    return bytes;
  }

  boolean holds(long from, long to) {
    return from >= held && to <= held + size;
  }

  /** Makes a stretch of the file available, and returns where it starts in the array. */
  int load(long from, long length) throws IOException {
    Damage.unless(
        from >= 0 && length >= 0 && length <= end - from && length < Integer.MAX_VALUE - 1024,
        "its metadata points outside its data");
    if (!holds(from, from + length)) {
      if (shared) {
        fill(start, (int) (end - start));
      } else {
        boolean follows = size > 0 && from >= held && from <= held + size;
        nextRead = follows ? Math.min(largestRead, nextRead * GROWTH) : SMALLEST_READ;
        fill(from, (int) Math.min(end - from, Math.max(length + USUAL_HEADER, nextRead)));
      }
    }
    return (int) (from - held);
  }

  /** Takes its whole part from a buffer over a longer one, which then reads well past it. */
  void copyFrom(ReadAhead longer) throws IOException {
    if (!longer.holds(start, end)) {
      longer.fill(start, (int) (Math.min(longer.end, end + longer.largestRead) - start));
    }
    bytes =
        Arrays.copyOfRange(longer.bytes, (int) (start - longer.held), (int) (end - longer.held));
    held = start;
    size = bytes.length;
  }

  /** Parses the Thrift struct at this place, which ends at {@code limit} at the latest. */
  <T extends TBase<?, ?>> T struct(long from, long limit, T empty) throws IOException {
    for (long tried = USUAL_HEADER; ; tried *= GROWTH) {
      int at = load(from, Math.min(tried, limit - from));
      int loaded = (int) Math.min(size - at, limit - from);
      int length = ThriftExtent.of(bytes, at, at + loaded);
      if (length >= 0) {
        structEnd = from + length;
        try {
          // The parser ignores a list's stated type, so it can stray from what the extent has
          // checked.
          var limits = TConfiguration.custom().setMaxMessageSize(length).build();
          var stored = new TIOStreamTransport(limits, new ByteArrayInputStream(bytes, at, length));
          empty.read(new TCompactProtocol(stored, length, length));
          return empty;
        } catch (TException | RuntimeException e) {
          throw Damage.of("its metadata cannot be parsed", e);
        }
      }
      Damage.unless(loaded < limit - from, "its metadata cannot be parsed");
    }
  }

  /** Where the last {@link #struct} ended. */
  long structEnd() {
    return structEnd;
  }

  long retainedBytes() {
    return bytes.length;
  }

  private void fill(long from, int length) throws IOException {
    int kept = from >= held && from < held + size ? (int) (held + size - from) : 0;
    byte[] target = bytes.length < length ? new byte[length] : bytes;
    System.arraycopy(bytes, size - kept, target, 0, kept);
    bytes = target;
    held = from;
    size = kept;
    file.stream().seek(from + kept);
    while (size < length) {
      int read = file.stream().read(bytes, size, Math.min(file.slice(), length - size));
      Damage.unless(read >= 0, "it is shorter than its manifest entry says");
      size += read;
    }
  }
}
