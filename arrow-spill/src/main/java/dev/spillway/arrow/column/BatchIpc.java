package dev.spillway.arrow.column;

import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.bytes.BytePlanes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageMetadataResult;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Writes and reads batches as the messages of an Arrow IPC stream. */
public final class BatchIpc {
  private BatchIpc() {}

  public static void writeSchema(Batch batch, WriteChannel out) throws IOException {
    MessageSerializer.serialize(out, new Schema(fields(batch.columns())));
  }

  public static void write(Batch batch, WriteChannel out) throws IOException {
    List<ArrowFieldNode> nodes = new ArrayList<>();
    List<ArrowBuf> buffers = new ArrayList<>();
    for (Column column : batch.columns()) {
      column.export(nodes, buffers);
    }
    try (ArrowRecordBatch message = new ArrowRecordBatch(batch.rows(), nodes, buffers)) {
      MessageSerializer.serialize(out, message);
    }
  }

  public static void writeEnd(WriteChannel out) throws IOException {
    ArrowStreamWriter.writeEndOfStream(out, IpcOption.DEFAULT);
  }

  /**
   * Replaces the batch's rows with the stream's next ones, read straight into its buffers.
   *
   * @return false at the end of the stream
   */
  public static boolean read(ReadChannel in, Batch batch) throws IOException {
    MessageMetadataResult message = MessageSerializer.readMessage(in);
    if (message != null && message.headerType() == MessageHeader.Schema) {
      message = MessageSerializer.readMessage(in);
    }
    if (message == null) {
      return false;
    }
    batch.reset(Long.MAX_VALUE);
    Body body = new Body(in, message);
    for (Column column : batch.columns()) {
      column.load(body);
    }
    body.skipTo(body.length);
    return true;
  }

  /** One record batch, packed and without the schema. */
  public static byte[] toBytes(Batch batch) throws IOException {
    HeapStream out = new HeapStream(batch.bytes() / 2);
    try (WriteChannel packing = new WriteChannel(BytePlanes.packing(out))) {
      write(batch, packing);
    }
    return out.toByteArray();
  }

  public static void fromBytes(byte[] bytes, Batch batch) throws IOException {
    if (!read(
        new ReadChannel(BytePlanes.unpacking(HeapStream.reader(List.of(ByteBuffer.wrap(bytes))))),
        batch)) {
      throw ColumnarErrors.damagedBatch("it is empty");
    }
  }

  static List<Field> fields(List<Column> columns) {
    return IntStream.range(0, columns.size())
        .mapToObj(i -> columns.get(i).arrowField("f" + i))
        .toList();
  }

  /** The nodes and buffers of one record batch, taken in order. */
  static final class Body {
    private final ReadChannel in;
    private final RecordBatch header;
    private final FieldNode node = new FieldNode();
    private final Buffer buffer = new Buffer();
    private final ByteBuffer padding = ByteBuffer.allocate(Long.BYTES);
    private final long start;
    private final long length;
    private int nodes;
    private int buffers;

    private Body(ReadChannel in, MessageMetadataResult message) {
      this.in = in;
      this.header = (RecordBatch) message.getMessage().header(new RecordBatch());
      this.length = message.getMessageBodyLength();
      this.start = in.bytesRead();
    }

    void nextNode() {
      require(nodes < header.nodesLength(), "it lacks a column");
      header.nodes(node, nodes++);
      require(node.length() >= 0 && node.length() < Integer.MAX_VALUE, "a length is impossible");
    }

    int rows() {
      return (int) node.length();
    }

    int nulls() {
      return (int) node.nullCount();
    }

    void require(boolean sound, String otherwise) {
      if (!sound) {
        throw ColumnarErrors.damagedBatch(otherwise);
      }
    }

    int readInto(OffHeapBuffer target, long leastBytes) throws IOException {
      require(buffers < header.buffersLength(), "it lacks a buffer");
      header.buffers(buffer, buffers++);
      require(buffer.length() >= leastBytes, "a buffer is too short for its rows");
      require(buffer.length() <= length, "a buffer is longer than the batch");
      skipTo(buffer.offset());
      fill(target.window(buffer.length()));
      return (int) buffer.length();
    }

    private void skipTo(long offset) throws IOException {
      fill(padding.clear().limit((int) (start + offset - in.bytesRead())));
    }

    private void fill(ByteBuffer target) throws IOException {
      int wanted = target.remaining();
      require(wanted == 0 || in.readFully(target) == wanted, "it ends early");
    }
  }
}
