package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchIpc;
import dev.spillway.arrow.route.RoutedInput;
import dev.spillway.arrow.route.Slots;
import java.io.IOException;
import java.util.Arrays;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.utils.SerializationUtils;

/** The reduce side of a shuffle. The rows keep their slots, and are not checked or routed again. */
public final class ParcelUnpacker implements AutoCloseable {
  private final RoutedInput sink;
  private final Batch batch;
  private int[] slotOfRow = new int[0];

  /** Close it before the sink, whose memory it uses. */
  public ParcelUnpacker(RoutedInput sink) {
    this.sink = sink;
    this.batch = sink.rows().newBatch();
  }

  public void unpack(Parcel parcel) throws IOException {
    BatchIpc.fromBytes(parcel.rows(), batch);
    readSlots(new DataInputDeserializer(parcel.slots()));
    int size = batch.rows();
    for (int from = 0; from < size; ) {
      int to = batch.endWithin(from, Math.min(size, from + sink.sliceRows()), sink.sliceBytes());
      sink.rows().append(batch, slotOfRow, from, to);
      sink.flushIfFull();
      from = to;
    }
    batch.reset(sink.batchBytes() + (1 << 20));
  }

  @Override
  public void close() {
    batch.close();
  }

  private void readSlots(DataInputDeserializer stretches) throws IOException {
    if (slotOfRow.length < batch.rows()) {
      slotOfRow = new int[batch.rows()];
    }
    Slots slots = sink.rows().slots();
    for (int from = 0; from < batch.rows(); ) {
      int partition = slots.partitionId(SerializationUtils.deserializeBinaryRow(stretches));
      int slot = slots.idOf(partition, stretches.readInt());
      int to = from + stretches.readInt();
      Arrays.fill(slotOfRow, from, to, slot);
      from = to;
    }
  }
}
