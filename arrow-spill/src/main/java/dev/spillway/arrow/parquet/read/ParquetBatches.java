package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.format.PageDecompressor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.shade.org.apache.parquet.io.ParquetDecodingException;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A Parquet file's rows as batches. The filter's columns are decoded first, and the others only
 * where a row remains. A batch is filled in steps, each of which every leaf has sized beforehand.
 */
public final class ParquetBatches implements BatchSource {
  private static final long BATCH_BYTES = 4 << 20;
  private static final long MIN_LEAF_BYTES = 16 << 10;
  private static final int MIN_BATCH_ROWS = 256;
  // A batch of numbers should still be in the processor's cache when it is read.
  private static final long CACHED_BYTES = 512 << 10;

  private final ParquetInput file;
  private final Iterator<BlockMetaData> groups;
  private final @Nullable BitSet wanted;
  private final Batch batch;
  private final @Nullable FixedColumn positions;
  private final FieldPlan plan;
  private final LeafReader[] leaves;
  private final Selection selection;
  private final Entries scratch = new Entries();
  private final int batchRows;
  private final long leafBytes;
  private boolean sweeps;
  private int groupStart;
  private int groupEnd;

  /**
   * What to read of a file.
   *
   * @param type the columns, in today's types. Those that the file lacks are null.
   * @param written the schema that the file was written under
   * @param filters by today's names. Rows that fail them may be left out.
   * @param rows the positions to read, or null for all
   * @param withPositions whether a last BIGINT column holds each row's position
   */
  public record Request(
      RowType type,
      RowType written,
      List<Predicate> filters,
      @Nullable BitSet rows,
      boolean withPositions) {}

  private ParquetBatches(
      ParquetInput file, ParquetMetadata footer, Request request, Batch batch, FieldPlan plan) {
    this.file = file;
    this.groups = footer.getBlocks().iterator();
    this.wanted = request.rows();
    this.batch = batch;
    this.positions =
        request.withPositions() ? (FixedColumn) batch.column(request.type().getFieldCount()) : null;
    this.plan = plan;
    this.leaves = plan.leaves.toArray(LeafReader[]::new);
    this.selection = new Selection(RowTests.of(request.filters(), plan));
    int columns = Math.max(leaves.length, batch.columns().size());
    long cachedRows = CACHED_BYTES / Long.BYTES / columns;
    this.batchRows = (int) Math.max(MIN_BATCH_ROWS, Math.min(Window.ENTRIES, cachedRows));
    this.leafBytes = Math.max(MIN_LEAF_BYTES, BATCH_BYTES / columns);
  }

  /** Empty if the footer shows that the file is one for Paimon's reader. */
  public static Optional<ParquetBatches> open(
      FileIO fileIO, Path path, long size, Request request, BufferAllocator allocator)
      throws IOException {
    ParquetInput file = new ParquetInput(fileIO, path, size);
    ParquetBatches batches = null;
    try {
      ParquetMetadata footer = file.footer();
      if (footer != null && isDecodable(footer)) {
        Batch batch = Batch.of(columnTypes(request), allocator);
        FieldPlan plan =
            FieldPlan.of(
                request.type(),
                request.written(),
                footer.getFileMetaData().getSchema(),
                batch.columns());
        batches = plan == null ? null : new ParquetBatches(file, footer, request, batch, plan);
      }
      return Optional.ofNullable(batches);
    } catch (ParquetDecodingException e) {
      throw file.damaged(e);
    } finally {
      if (batches == null) {
        file.close();
      }
    }
  }

  @Override
  public @Nullable Batch next() throws IOException {
    batch.reset(4 * BATCH_BYTES);
    int rows = 0;
    try {
      while (rows < batchRows && (rows == 0 || batch.bytes() < BATCH_BYTES) && findRow()) {
        rows += step(batchRows - rows);
        plan.complete(rows);
      }
    } catch (ParquetDecodingException e) {
      throw file.damaged(e);
    }
    return rows == 0 ? null : batch;
  }

  /** Trades memory for requests: a row group that is mostly wanted is then read in one go. */
  public void sweepRowGroups() {
    sweeps = true;
  }

  /** All that it holds, on the heap and off it. */
  public long retainedBytes() {
    long bytes = batch.retainedBytes() + file.retainedBytes();
    for (LeafReader leaf : leaves) {
      bytes += leaf.window.retainedBytes();
    }
    return bytes;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(file, batch));
  }

  private boolean findRow() throws IOException {
    while (!selection.advance()) {
      if (!groups.hasNext()) {
        return false;
      }
      start(groups.next());
    }
    return true;
  }

  /** Appends some of the selected rows, and returns how many. */
  private int step(int room) throws IOException {
    int[] rows = selection.rows;
    int from = selection.next;
    int reach = Integer.MAX_VALUE;
    for (LeafReader leaf : leaves) {
      reach = Math.min(reach, leaf.reach(rows[from], leafBytes));
    }
    int found = Arrays.binarySearch(rows, from, Math.min(selection.end, from + room), reach);
    int to = found >= 0 ? found : ~found;
    for (LeafReader leaf : leaves) {
      leaf.read(rows, from, to, scratch);
    }
    if (positions != null) {
      positions.appendSums(groupStart, rows, from, to);
    }
    selection.next = to;
    return to - from;
  }

  private void start(BlockMetaData group) throws IOException {
    int rows = (int) group.getRowCount();
    groupStart = groupEnd;
    groupEnd += rows;
    Map<ColumnPath, ColumnChunkMetaData> byPath = new HashMap<>();
    for (ColumnChunkMetaData chunk : group.getColumns()) {
      Damage.unless(chunk.getValueCount() >= rows, "a column has fewer rows than its row group");
      byPath.put(chunk.getPath(), chunk);
    }
    Damage.unless(!byPath.isEmpty(), "a row group has no columns");
    BitSet candidates = wanted == null ? new BitSet(rows) : wanted.get(groupStart, groupEnd);
    if (wanted == null) {
      candidates.set(0, rows);
    }
    if (candidates.isEmpty()) {
      return;
    }
    List<ColumnChunkMetaData> chunks = new ArrayList<>();
    for (LeafReader leaf : leaves) {
      ColumnChunkMetaData chunk = byPath.get(ColumnPath.get(leaf.window.column.getPath()));
      Damage.unless(
          chunk != null && (leaf.window.isRepeated || chunk.getValueCount() == rows),
          "a row group disagrees with its schema");
      chunks.add(chunk);
    }
    Map<ColumnChunkMetaData, ReadAhead> buffers = file.buffersFor(chunks);
    for (int i = 0; i < leaves.length; i++) {
      ReadAhead buffer = Objects.requireNonNull(buffers.get(chunks.get(i)));
      leaves[i].start(new ChunkPages(file, chunks.get(i), buffer));
    }
    selection.start(candidates, rows);
    if (sweeps && candidates.cardinality() > rows / 2) {
      file.sweep();
    }
  }

  private static List<DataType> columnTypes(Request request) {
    List<DataType> types = new ArrayList<>();
    request.type().getFieldTypes().forEach(type -> types.add(PhysicalType.heldAs(type)));
    if (request.withPositions()) {
      types.add(DataTypes.BIGINT());
    }
    return types;
  }

  private static boolean isDecodable(ParquetMetadata footer) {
    long rows = 0;
    for (BlockMetaData group : footer.getBlocks()) {
      Damage.unless(group.getRowCount() >= 0, "a row group has a negative size");
      rows += Math.min(group.getRowCount(), Integer.MAX_VALUE);
      for (ColumnChunkMetaData chunk : group.getColumns()) {
        if (chunk.isEncrypted() || !PageDecompressor.knows(chunk.getCodec())) {
          return false;
        }
      }
    }
    return rows < Integer.MAX_VALUE - Window.ENTRIES;
  }
}
