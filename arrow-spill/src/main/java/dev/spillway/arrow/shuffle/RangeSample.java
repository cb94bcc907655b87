package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.record.ClusterOrder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.SerializationUtils;

/**
 * Some sort bytes, drawn evenly from one task's rows, from which the ranges of a sort's tasks are
 * cut.
 */
public final class RangeSample implements BatchInput, AutoCloseable {
  private static final long BATCH_BYTES = 1 << 20;

  private final BufferAllocator allocator = new RootAllocator();
  private final Batch input;
  private final Batch chosen;
  private final BytesColumn sortBytes;
  private final ClusterOrder.Keys keys;
  private final SplittableRandom random;
  private final byte[][] drawn;
  private long seen;

  private record Weighted(ByteBuffer key, double rows) {}

  public RangeSample(RowType input, ClusterOrder order, int size, long seed) {
    this.input = Batch.of(input.getFieldTypes(), allocator);
    this.chosen = Batch.of(input.getFieldTypes(), allocator);
    this.sortBytes = (BytesColumn) PhysicalType.newColumn(DataTypes.BYTES(), allocator);
    this.keys = order.keysOf(input);
    this.random = new SplittableRandom(seed);
    this.drawn = new byte[size][];
  }

  /** The rising sort bytes at which the second to the last of these many ranges start. */
  public static List<byte[]> boundsOf(List<byte[]> samples, int ranges) throws IOException {
    List<Weighted> all = new ArrayList<>();
    for (byte[] sample : samples) {
      var in = new DataInputDeserializer(sample);
      double rows = in.readDouble();
      while (in.available() > 0) {
        all.add(new Weighted(ByteBuffer.wrap(SerializationUtils.deserializedBytes(in)), rows));
      }
    }
    all.sort((left, right) -> Arrays.compareUnsigned(left.key().array(), right.key().array()));
    double share = all.stream().mapToDouble(Weighted::rows).sum() / ranges;
    List<byte[]> bounds = new ArrayList<>();
    double before = 0;
    for (Weighted key : all) {
      if (before >= share * (bounds.size() + 1) && bounds.size() < ranges - 1) {
        bounds.add(key.key().array());
      }
      before += key.rows();
    }
    return bounds;
  }

  @Override
  public Batch input() {
    return input;
  }

  @Override
  public long batchBytes() {
    return BATCH_BYTES;
  }

  /** Reservoir sampling: a row takes a place with the chance that each row so far has had. */
  @Override
  public void flush() {
    int[] rows = new int[input.rows()];
    int[] places = new int[rows.length];
    int count = 0;
    for (int row = 0; row < rows.length; row++, seen++) {
      long place = seen < drawn.length ? seen : random.nextLong(seen + 1);
      if (place < drawn.length) {
        rows[count] = row;
        places[count++] = (int) place;
      }
    }
    chosen.gather(input, rows, 0, count);
    keys.write(chosen, sortBytes);
    for (int i = 0; i < count; i++) {
      drawn[places[i]] = sortBytes.bytesAt(i);
    }
    sortBytes.clear();
    chosen.reset(2 * BATCH_BYTES);
    input.reset(2 * BATCH_BYTES);
  }

  /** The sample, as {@link #boundsOf} takes it. */
  public byte[] finish() throws IOException {
    flush();
    int count = (int) Math.min(seen, drawn.length);
    var out = new DataOutputSerializer(1024);
    out.writeDouble((double) seen / Math.max(1, count));
    for (int i = 0; i < count; i++) {
      SerializationUtils.serializeBytes(out, drawn[i]);
    }
    return out.getCopyOfBuffer();
  }

  @Override
  public void close() {
    input.close();
    chosen.close();
    sortBytes.close();
    allocator.close();
  }
}
