package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.column.BatchIpc;
import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.types.RowType;

/** The reduce side of a shuffle: feeds a writer the payloads of a {@link ParcelPacker}. */
public final class ParcelUnpacker implements AutoCloseable {
  private final BufferAllocator allocator = new RootAllocator();
  private final Batch parcel;
  private final BatchInput sink;

  public ParcelUnpacker(RowType type, BatchInput sink) {
    this.parcel = Batch.of(type.getFieldTypes(), allocator);
    this.sink = sink;
  }

  public void unpack(byte[] payload) throws IOException {
    BatchIpc.fromBytes(payload, parcel);
    Batch input = sink.input();
    int step = parcel.rowsIn(sink.batchBytes() / 4);
    for (int from = 0; from < parcel.rows(); from += step) {
      input.append(parcel, from, Math.min(parcel.rows(), from + step));
      if (input.bytes() >= sink.batchBytes() * 7 / 8) {
        sink.flush();
      }
    }
    parcel.reset(sink.batchBytes() + (1 << 20));
  }

  @Override
  public void close() {
    parcel.close();
    allocator.close();
  }
}
