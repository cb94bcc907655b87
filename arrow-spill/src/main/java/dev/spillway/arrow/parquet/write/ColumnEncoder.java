package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.Encoding;
import org.apache.paimon.shade.org.apache.parquet.column.page.DictionaryPage;
import org.apache.paimon.shade.org.apache.parquet.column.page.PageWriter;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.table.SpecialFields;

/** Cuts one leaf column into pages, each of which starts at a row. */
final class ColumnEncoder {
  // Small enough for the scratch arrays to stay in the cache.
  private static final int SLICE_ROWS = 2048;
  private static final int SLICE_ENTRIES = 16 * SLICE_ROWS;

  @SuppressWarnings("deprecation") // What parquet-java names the levels of a column that has none.
  private static final Encoding NO_LEVELS = Encoding.BIT_PACKED;

  private final LeafPath path;
  private final ColumnDescriptor descriptor;
  private final EncoderScratch scratch;
  private final PageLevels repetitions;
  private final PageLevels definitions;
  private final ValueEncoder values;
  private final boolean keyCopy;
  private int pageRows;

  ColumnEncoder(LeafPath path, ColumnDescriptor descriptor, int leaves, EncoderScratch scratch) {
    this.path = path;
    this.keyCopy = descriptor.getPath()[0].startsWith(SpecialFields.KEY_FIELD_PREFIX);
    this.descriptor = descriptor;
    this.scratch = scratch;
    this.repetitions = new PageLevels(descriptor.getMaxRepetitionLevel(), 0);
    this.definitions =
        new PageLevels(descriptor.getMaxDefinitionLevel(), descriptor.getMaxDefinitionLevel());
    this.values = ValueEncoder.of(path.form(), descriptor, leaves, scratch);
  }

  ColumnDescriptor descriptor() {
    return descriptor;
  }

  /** Whether this is the copy of a key column, which leads a primary-key table's file. */
  boolean isKeyCopy() {
    return keyCopy;
  }

  void startChunk() {
    values.startChunk();
  }

  void write(Batch batch, int from, int to, PageWriter pages) throws IOException {
    ParquetSettings settings = scratch.settings();
    Column root = path.root(batch);
    Column leaf = path.leaf(root);
    for (int start = from; start < to; ) {
      int first = path.leafPosition(root, start);
      int rows = Math.min(Math.min(to - start, SLICE_ROWS), settings.pageRows() - pageRows);
      long room = settings.pageBytes() - values.rawBytes();
      while (rows > 1
          && (leaf.bytes(first, path.leafPosition(root, start + rows)) > room
              || path.entries(root, start, start + rows) > SLICE_ENTRIES)) {
        rows /= 2;
      }
      scratch.shredder.shred(path, root, start, start + rows, repetitions, definitions);
      values.append(leaf, first, path.leafPosition(root, start + rows));
      start += rows;
      pageRows += rows;
      if (pageRows == settings.pageRows()
          || definitions.count() >= settings.pageEntries()
          || values.rawBytes() >= settings.pageBytes() - settings.pageBytes() / 16) {
        flushPage(pages);
      }
    }
  }

  void finishChunk(PageWriter pages) throws IOException {
    if (pageRows > 0) {
      flushPage(pages);
    }
    DictionaryPage dictionary = values.dictionaryPage();
    if (dictionary != null) {
      pages.writeDictionaryPage(dictionary);
    }
  }

  /** The bytes not yet handed to the page writer. */
  long bufferedBytes() {
    return values.bufferedBytes() + repetitions.bufferedBytes() + definitions.bufferedBytes();
  }

  long retainedBytes() {
    return values.retainedBytes() + repetitions.retainedBytes() + definitions.retainedBytes();
  }

  private void flushPage(PageWriter pages) throws IOException {
    int entries = definitions.count();
    Statistics<?> statistics = values.statistics();
    statistics.incrementNumNulls(entries - values.count);
    boolean repeated = descriptor.getMaxRepetitionLevel() > 0;
    SizeStatistics sizes =
        new SizeStatistics(
            descriptor.getPrimitiveType(),
            path.form() == PhysicalType.BYTES
                ? values.rawBytes() - (long) Integer.BYTES * values.count
                : 0,
            repeated ? repetitions.histogram() : List.of(),
            descriptor.getMaxDefinitionLevel() > 1 ? definitions.histogram() : List.of());

    GrowableBytes page = scratch.page;
    page.clear();
    repetitions.flush(page, scratch);
    definitions.flush(page, scratch);
    Encoding encoding = values.flushPage(page);
    pages.writePage(
        BytesInput.from(page.array(), 0, page.size()),
        entries,
        pageRows,
        statistics,
        sizes,
        null,
        repeated ? Encoding.RLE : NO_LEVELS,
        descriptor.getMaxDefinitionLevel() > 0 ? Encoding.RLE : NO_LEVELS,
        encoding);
    pageRows = 0;
  }
}
