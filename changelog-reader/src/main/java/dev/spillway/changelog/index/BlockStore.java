package dev.spillway.changelog.index;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The compressed blocks of one cached file: written once, then read by any number of tasks. */
public sealed interface BlockStore {
  void append(byte[] block, int length) throws IOException;

  /** Ends the writing. */
  void seal() throws IOException;

  Reader open() throws IOException;

  long memoryBytes();

  long diskBytes();

  void delete();

  /** One task's access to the blocks. */
  interface Reader extends Closeable {
    /** The block's bytes, from position 0 to the limit of an array-backed buffer. */
    ByteBuffer read(int block) throws IOException;

    @Override
    default void close() throws IOException {}
  }

  /** Blocks on the heap. */
  final class InMemory implements BlockStore {
    private static final int ARRAY_OVERHEAD = 24;

    private final ArrayList<byte[]> blocks = new ArrayList<>();
    private long bytes;

    @Override
    public void append(byte[] block, int length) {
      blocks.add(Arrays.copyOf(block, length));
      bytes += length + ARRAY_OVERHEAD;
    }

    @Override
    public void seal() {
      blocks.trimToSize();
    }

    @Override
    public Reader open() {
      return block -> ByteBuffer.wrap(blocks.get(block));
    }

    @Override
    public long memoryBytes() {
      return bytes;
    }

    @Override
    public long diskBytes() {
      return 0;
    }

    @Override
    public void delete() {
      blocks.clear();
    }
  }

  /** Blocks in a local file, which is open only while a task uses it. */
  final class OnDisk implements BlockStore {
    private static final Logger LOG = LoggerFactory.getLogger(OnDisk.class);

    private final Path path;
    private final @Nullable BlockCipher cipher;
    private @Nullable OutputStream out;
    private long[] offsets = new long[16];
    private int count;

    public OnDisk(Path path, boolean encrypted) throws IOException {
      this.path = path;
      this.cipher = encrypted ? BlockCipher.withNewKey() : null;
      Files.createFile(path);
    }

    @Override
    public void append(byte[] block, int length) throws IOException {
      if (out == null) {
        out = new BufferedOutputStream(Files.newOutputStream(path), 128 << 10);
      }
      out.write(cipher == null ? block : cipher.apply(count, block, length), 0, length);
      if (count + 1 == offsets.length) {
        offsets = Arrays.copyOf(offsets, offsets.length * 2);
      }
      offsets[count + 1] = offsets[count] + length;
      count++;
    }

    @Override
    public void seal() throws IOException {
      OutputStream written = out;
      out = null;
      offsets = Arrays.copyOf(offsets, count + 1);
      if (written != null) {
        written.close();
      }
    }

    @Override
    public Reader open() throws IOException {
      BlockCipher decrypting = cipher == null ? null : cipher.forAnotherThread();
      FileChannel channel = FileChannel.open(path);
      return new Reader() {
        private ByteBuffer buffer = ByteBuffer.allocate(0);

        @Override
        @SuppressWarnings("ByteBufferBackingArray") // The buffer is allocated here.
        public ByteBuffer read(int block) throws IOException {
          int length = (int) (offsets[block + 1] - offsets[block]);
          if (buffer.capacity() < length) {
            buffer = ByteBuffer.allocate(length + length / 4);
          }
          buffer.clear().limit(length);
          while (buffer.hasRemaining()) {
            if (channel.read(buffer, offsets[block] + buffer.position()) < 0) {
              throw new EOFException("The cache file " + path + " was truncated");
            }
          }
          return decrypting == null
              ? buffer.flip()
              : ByteBuffer.wrap(decrypting.apply(block, buffer.array(), length));
        }

        @Override
        public void close() throws IOException {
          channel.close();
        }
      };
    }

    @Override
    public long memoryBytes() {
      return (long) offsets.length * Long.BYTES;
    }

    @Override
    public long diskBytes() {
      return offsets[count];
    }

    @Override
    public void delete() {
      IOUtils.closeQuietly(out);
      try {
        Files.deleteIfExists(path);
      } catch (IOException e) {
        LOG.warn("Cannot delete the cache file {}", path, e);
      }
    }
  }
}
