package dev.spillway.arrow.compact;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.route.Slot;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.paimon.compact.CompactDeletionFile;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.operation.AbstractFileStoreWrite;
import org.apache.paimon.operation.AbstractFileStoreWrite.WriterContainer;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.utils.CommitIncrement;

/**
 * Paimon's own writer, which gets no rows. It restores a bucket, checks its bucket count, says
 * where its sequence numbers go on, and compacts it together with our files. Each bucket's writer
 * is closed as soon as that is done, so memory does not grow with the buckets.
 */
public final class BucketCompactor implements Closeable {
  private final TableWriteImpl<?> write;
  private final Set<Bucket> open = new HashSet<>();

  /** With {@code overwrite}, buckets start empty, since the commit replaces their files. */
  public BucketCompactor(
      FileStoreTable table, String commitUser, boolean overwrite, CompactionContext context) {
    this.write =
        table
            .newWrite(commitUser)
            .withIgnorePreviousFiles(overwrite)
            .withIOManager(context.paimonDisk());
    if (table.bucketMode() == BucketMode.HASH_DYNAMIC) {
      write.withWriteRestore(new DataFileRestore(table));
    }
  }

  public Bucket restore(Slot slot) {
    Bucket bucket =
        new Bucket(
            slot,
            ((AbstractFileStoreWrite<?>) write.getWrite())
                .createWriterContainer(slot.partition(), slot.bucket()));
    open.add(bucket);
    return bucket;
  }

  @Override
  public void close() throws IOException {
    List<AutoCloseable> resources = new ArrayList<>(open);
    resources.add(write);
    Closing.all(resources);
  }

  /**
   * One restored bucket. Closed before {@link #compact} returns, it deletes what compaction wrote.
   */
  public final class Bucket implements Closeable {
    private final Slot slot;
    private final WriterContainer<?> container;

    private Bucket(Slot slot, WriterContainer<?> container) {
      this.slot = slot;
      this.container = container;
    }

    public long nextSequence() {
      return container.writer.maxSequenceNumber() + 1;
    }

    public CommitMessage compact(DataIncrement added, boolean full) throws IOException {
      container.writer.addNewFiles(added.newFiles());
      CommitIncrement increment = runCompaction(full);
      CompactIncrement compaction = increment.compactIncrement();
      CompactDeletionFile deletionVectors = increment.compactDeletionFile();
      if (deletionVectors != null) {
        deletionVectors.getOrCompute().ifPresent(compaction.newIndexFiles()::add);
      }
      return new CommitMessageImpl(
          slot.partition(), slot.bucket(), container.totalBuckets, added, compaction);
    }

    @Override
    public void close() throws IOException {
      open.remove(this);
      Closing.all(List.<AutoCloseable>of(container.writer::close));
    }

    private CommitIncrement runCompaction(boolean full) throws IOException {
      try {
        if (full) {
          container.writer.compact(true);
        }
        return container.writer.prepareCommit(true);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException(
            "Interrupted while Paimon compacted bucket " + slot.bucket());
      } catch (IOException | RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new IOException(e.getMessage(), e instanceof ExecutionException ? e.getCause() : e);
      }
    }
  }
}
