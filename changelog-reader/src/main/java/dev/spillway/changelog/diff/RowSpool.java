package dev.spillway.changelog.diff;

import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.records.RowSource;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Queue;
import net.jpountz.lz4.LZ4BlockInputStream;
import net.jpountz.lz4.LZ4BlockOutputStream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.memory.MemorySegment;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;

/** Rows that are put aside and then read once. All but the first few go to local disk. */
final class RowSpool implements RowSource {
  private static final int BLOCK_BYTES = 32 << 10;

  private final SpillDisk disk;
  private final Queue<BinaryRow> first = new ArrayDeque<>();
  private long firstBytes;
  private @Nullable File file;
  private @Nullable DataOutputStream out;
  private @Nullable DataInputStream in;
  private long rowsInFile;
  private int arity;

  RowSpool(SpillDisk disk) {
    this.disk = disk;
  }

  void add(BinaryRow row) throws IOException {
    if (firstBytes < BLOCK_BYTES) {
      first.add(row.copy());
      firstBytes += row.getSizeInBytes();
      return;
    }
    if (out == null) {
      file = disk.newFile();
      out = new DataOutputStream(new LZ4BlockOutputStream(disk.write(file), BLOCK_BYTES));
    }
    out.writeInt(row.getSizeInBytes());
    out.write(row.toBytes());
    arity = row.getFieldCount();
    rowsInFile++;
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    if (!first.isEmpty() || out == null || file == null || rowsInFile == 0) {
      return first.poll();
    }
    if (in == null) {
      out.close();
      in = new DataInputStream(new LZ4BlockInputStream(disk.read(file)));
    }
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    rowsInFile--;
    BinaryRow row = new BinaryRow(arity);
    row.pointTo(MemorySegment.wrap(bytes), 0, bytes.length);
    return row;
  }

  @Override
  public void close() throws IOException {
    IOUtils.closeQuietly(out);
    IOUtils.closeQuietly(in);
    if (file != null) {
      Files.deleteIfExists(file.toPath());
    }
  }
}
