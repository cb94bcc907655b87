package dev.spillway.arrow.compact;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.route.Slot;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.compact.CompactDeletionFile;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.operation.AbstractFileStoreWrite;
import org.apache.paimon.operation.AbstractFileStoreWrite.WriterContainer;
import org.apache.paimon.operation.FileStoreWrite;
import org.apache.paimon.shade.guava30.com.google.common.util.concurrent.MoreExecutors;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.utils.CommitIncrement;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.paimon.utils.Pair;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Paimon's own writer, which gets no rows. It restores a bucket, checks its bucket count, says
 * where its sequence numbers go on, and chooses what to compact among the old files and ours. Each
 * bucket's writer is closed as soon as that is done, so memory does not grow with the buckets.
 */
public final class BucketCompactor implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(BucketCompactor.class);

  private final FileStoreTable table;
  private final String commitUser;
  private final Rewrites rewrites;
  private final AbstractFileStoreWrite<?> write;
  private final Map<Pair<BinaryRow, Integer>, Bucket> open = new HashMap<>();

  /** Why Paimon's own code rewrites files here, until that has been logged. */
  private List<Refusal> unreported;

  /** With {@code overwrite}, buckets start empty, since the commit replaces their files. */
  public BucketCompactor(
      FileStoreTable table, String commitUser, boolean overwrite, CompactionContext context) {
    this.table = table;
    this.commitUser = commitUser;
    this.rewrites = new Rewrites(table, context);
    this.unreported = context.columnar() ? CompactionSupport.reasons(table) : List.of();
    this.write =
        context.columnar() && unreported.isEmpty() ? columnarWrite(overwrite) : paimonsWrite();
    write.withIgnorePreviousFiles(overwrite);
    write.withIOManager(context.paimonDisk());
    if (table.bucketMode() == BucketMode.HASH_DYNAMIC) {
      write.withWriteRestore(new DataFileRestore(table));
    }
  }

  public Bucket restore(Slot slot) {
    Bucket bucket = new Bucket(slot, write.createWriterContainer(slot.partition(), slot.bucket()));
    open.put(bucket.key(), bucket);
    return bucket;
  }

  /** Compacts a bucket as the {@code compact} procedure does. */
  public CommitMessage compact(BinaryRow partition, int bucket, boolean full) throws IOException {
    try (Bucket restored = restore(new Slot(partition, bucket, table.coreOptions().bucket()))) {
      return call(
          () -> {
            restored.container.writer.compact(full);
            return restored.finish(DataIncrement.emptyIncrement());
          });
    }
  }

  /** Compacts some files of an append table without buckets. */
  public CommitMessage compact(AppendCompactTask task) throws IOException {
    CommitMessage message =
        call(() -> task.doCompact(table, AppendRewriter.of(rewrites, commitUser)));
    rewrites.keepOutputs();
    return message;
  }

  /** Deletes what an unfinished compaction has written. */
  @Override
  public void close() throws IOException {
    List<AutoCloseable> resources = new ArrayList<>(open.values());
    resources.add(write::close);
    resources.add(rewrites);
    Closing.all(resources);
  }

  private AbstractFileStoreWrite<?> paimonsWrite() {
    if (!isPostponed()) {
      return (AbstractFileStoreWrite<?>) table.newWrite(commitUser).getWrite();
    }
    // This one never compacts. Each partition has its own count of buckets, which the slot gives.
    FileStoreWrite<?> direct = table.newPostponeFixedBucketWrite(commitUser, null).getWrite();
    direct.withIgnoreNumBucketCheck(true);
    return (AbstractFileStoreWrite<?>) direct;
  }

  private boolean isPostponed() {
    return table.bucketMode() == BucketMode.POSTPONE_MODE;
  }

  private AbstractFileStoreWrite<?> columnarWrite(boolean overwrite) {
    boolean keyed = !table.primaryKeys().isEmpty();
    AbstractFileStoreWrite<?> columnar =
        keyed || table.bucketMode() == BucketMode.BUCKET_UNAWARE
            ? paimonsWrite()
            : AppendRewriter.of(rewrites, commitUser);
    if (keyed) {
      columnar.withCompactRewriterFactory(
          (partition, bucket, replaced) ->
              new KeyedRewriter(
                  rewrites,
                  partition,
                  bucket,
                  overwrite,
                  replaced,
                  () -> Objects.requireNonNull(open.get(Pair.of(partition, bucket))).container));
    }
    // On the task's own thread, the engine's memory accounting and cancellation apply.
    columnar.withCompactExecutor(MoreExecutors.newDirectExecutorService());
    return columnar;
  }

  private <T> T call(Callable<T> compaction) throws IOException {
    try {
      return compaction.call();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while compacting " + table.fullName());
    } catch (Exception e) {
      Throwable cause = e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e;
      ExceptionUtils.rethrowIOException(cause);
      throw new AssertionError(e);
    }
  }

  /** One restored bucket, which is compacted once and then closed. */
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

    /** Adds new files, and compacts as a write does: in full, or as far as Paimon sees a need. */
    public CommitMessage compact(DataIncrement added, boolean full) throws IOException {
      container.writer.addNewFiles(added.newFiles());
      return call(
          () -> {
            if (full && !isPostponed()) {
              container.writer.compact(true);
            }
            return finish(added);
          });
    }

    @Override
    public void close() throws IOException {
      open.remove(key());
      Closing.all(List.<AutoCloseable>of(container.writer::close));
    }

    private Pair<BinaryRow, Integer> key() {
      return Pair.of(slot.partition(), slot.bucket());
    }

    private CommitMessage finish(DataIncrement added) throws Exception {
      CommitIncrement increment = container.writer.prepareCommit(true);
      CompactIncrement compaction = increment.compactIncrement();
      CompactDeletionFile deletionVectors = increment.compactDeletionFile();
      if (deletionVectors != null) {
        deletionVectors.getOrCompute().ifPresent(compaction.newIndexFiles()::add);
      }
      rewrites.keepOutputs();
      if (!compaction.isEmpty() && !unreported.isEmpty()) {
        LOG.info("Paimon's own code compacts {}: {}", table.fullName(), unreported);
        unreported = List.of();
      }
      return new CommitMessageImpl(
          slot.partition(),
          slot.bucket(),
          isPostponed() ? slot.totalBuckets() : container.totalBuckets,
          added,
          compaction);
    }
  }
}
