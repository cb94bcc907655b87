package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.parquet.format.ByteCursor;
import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.format.HybridDecoder;
import dev.spillway.arrow.parquet.read.ChunkPages.Page;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.format.DataPageHeader;
import org.apache.paimon.shade.org.apache.parquet.format.DataPageHeaderV2;
import org.apache.paimon.shade.org.apache.parquet.format.Encoding;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * The few thousand entries of a leaf column that are decoded at one time, all from one page. An
 * entry is its levels, and a pick: the number of its value among {@link #values}, or -1. So a
 * filter can look at any entry, and any entry can be taken, and no value is copied before that.
 *
 * <p>It only moves forward. Rows are counted from the start of the row group.
 */
final class Window {
  static final int ENTRIES = 4096;
  private static final int[] IN_ORDER = IntStream.rangeClosed(0, ENTRIES).toArray();
  private static final int[] NONE = new int[0];

  final ColumnDescriptor column;
  final boolean isRepeated;
  int size;

  /** The first row that starts here. Entries before its start belong to the row before it. */
  int firstRow;

  int rows;
  int[] repetitions = NONE;

  /** Of a repeated column. One more than there are rows: the last is the window's end. */
  int[] rowStarts = NONE;

  /** Whether every entry has a value. If so, a column that is not repeated has no levels here. */
  boolean isFull;

  int[] definitions = NONE;
  int[] picks = NONE;
  PlainValues values;

  private final PlainValues ownValues;
  private final PlainValues dictionary;
  private final GrowableBytes pageBytes = new GrowableBytes();
  private final GrowableBytes dictionaryBytes = new GrowableBytes();
  private final GrowableBytes scratch = new GrowableBytes();
  private int[] ids = NONE;
  private int[] spread = NONE;
  private @Nullable ChunkPages pages;
  private boolean hasDictionary;
  private int leftInPage;
  private @Nullable HybridDecoder repetitionLevels;
  private @Nullable HybridDecoder definitionLevels;
  private @Nullable HybridDecoder idDecoder;
  private @Nullable ValueDecoder valueDecoder;

  Window(ColumnDescriptor column) {
    this.column = column;
    this.isRepeated = column.getMaxRepetitionLevel() > 0;
    this.ownValues = new PlainValues(column.getPrimitiveType());
    this.dictionary = new PlainValues(column.getPrimitiveType());
    this.values = ownValues;
  }

  void start(ChunkPages chunk) {
    pages = chunk;
    size = 0;
    firstRow = 0;
    rows = 0;
    leftInPage = 0;
    hasDictionary = isBoolean();
    if (hasDictionary) {
      byte[] falseAndTrue = Arrays.copyOf(new byte[] {0, 0, 0, 0, 1}, 2 * Long.BYTES);
      dictionary.parse(new ByteCursor(falseAndTrue, 0, Long.BYTES), 2);
    }
  }

  ChunkPages pages() {
    return Objects.requireNonNull(pages);
  }

  int endRow() {
    return firstRow + rows;
  }

  /** The first entry of a row that starts here, or the window's end for {@link #endRow}. */
  int entryOf(int row) {
    return isRepeated ? rowStarts[row - firstRow] : row - firstRow;
  }

  boolean usesDictionary() {
    return values == dictionary;
  }

  /** Whether entry i has value i. */
  boolean isInOrder() {
    return picks == IN_ORDER;
  }

  PlainValues dictionary() throws IOException {
    if (!hasDictionary) {
      load(pages().dictionary());
    }
    return dictionary;
  }

  /** Moves on until this row starts here. Pages before it are not decompressed, if that can be. */
  void seek(int row) throws IOException {
    if (row > endRow() + (isRepeated ? 0 : leftInPage)) {
      long pageRow = pages().jumpTo(row);
      if (pageRow >= 0) {
        Damage.unless(pageRow >= endRow(), "an offset index disagrees with its pages");
        passTo((int) pageRow);
      }
    }
    while (row >= endRow()) {
      if (!isRepeated && row >= endRow() + leftInPage) {
        passTo(endRow() + leftInPage);
      }
      Damage.unless(next(row), "a column has fewer rows than its row group");
    }
  }

  /** Moves to the entries that follow, and returns false if there are none. */
  boolean next() throws IOException {
    return next(0);
  }

  long retainedBytes() {
    return pageBytes.capacity()
        + dictionaryBytes.capacity()
        + scratch.capacity()
        + ownValues.retainedBytes()
        + dictionary.retainedBytes()
        + 4L * (3L * definitions.length + 2L * repetitions.length);
  }

  private void passTo(int pageRow) {
    firstRow = pageRow;
    rows = 0;
    leftInPage = 0;
  }

  private boolean next(int wantedRow) throws IOException {
    while (leftInPage == 0) {
      Page page = pages().next();
      if (page == null) {
        return false;
      } else if (page.isDictionary()) {
        if (!hasDictionary) {
          load(page);
        }
      } else if (!isRepeated && page.entries() <= wantedRow - endRow()) {
        passTo(endRow() + page.entries());
      } else if (page.entries() > 0) {
        open(page);
      }
    }
    size = Math.min(Math.min(ENTRIES, leftInPage), mostValues());
    leftInPage -= size;
    if (ids.length <= size) {
      allocate();
    }
    firstRow += rows;
    rows = repetitionLevels == null ? size : readRepetitions(repetitionLevels);
    readValues(readDefinitions());
    return true;
  }

  private int mostValues() {
    return valueDecoder == null ? ENTRIES : valueDecoder.mostAtOnce();
  }

  private void allocate() {
    int room = Math.min(ENTRIES, 2 * size) + 1;
    ids = new int[room];
    definitions = new int[room];
    spread = new int[room];
    repetitions = isRepeated ? new int[room] : NONE;
    rowStarts = isRepeated ? new int[room] : NONE;
  }

  private int readRepetitions(HybridDecoder levels) {
    levels.read(repetitions, size);
    int count = 0;
    for (int i = 0; i < size; i++) {
      rowStarts[count] = i;
      count += (repetitions[i] - 1) >>> 31;
    }
    rowStarts[count] = size;
    return count;
  }

  /** Returns how many entries have a value. */
  private int readDefinitions() {
    int max = column.getMaxDefinitionLevel();
    if (definitionLevels == null || (!isRepeated && definitionLevels.skipRun(max, size))) {
      return size;
    }
    definitionLevels.read(definitions, size);
    int nulls = 0;
    for (int i = 0; i < size; i++) {
      nulls += (definitions[i] - max) >>> 31;
    }
    return size - nulls;
  }

  private void readValues(int count) {
    if (idDecoder != null) {
      idDecoder.read(ids, count);
    } else {
      Objects.requireNonNull(valueDecoder).read(count, ownValues);
    }
    values = idDecoder != null ? dictionary : ownValues;
    int[] numbers = idDecoder != null ? ids : IN_ORDER;
    isFull = count == size;
    picks = isFull ? numbers : spread;
    if (!isFull) {
      int max = column.getMaxDefinitionLevel();
      for (int i = 0, value = 0; i < size; i++) {
        int ifNull = (definitions[i] - max) >> 31;
        spread[i] = numbers[value] | ifNull;
        value += 1 + ifNull;
      }
    }
  }

  private void load(Page page) throws IOException {
    dictionary.parse(pages().body(page, dictionaryBytes), page.entries());
    dictionary.prepareForReuse();
    hasDictionary = true;
  }

  private void open(Page page) throws IOException {
    Encoding encoding = page.encoding();
    boolean hasIds = encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY;
    int lastId = hasIds ? dictionary().count - 1 : 1;
    ByteCursor body = pages().body(page, pageBytes);
    openLevels(page, body);
    leftInPage = page.entries();
    idDecoder = null;
    valueDecoder = null;
    if (hasIds) {
      Damage.unless(!isBoolean(), "booleans have a dictionary");
      idDecoder = new HybridDecoder(body, body.left() == 0 ? 0 : body.unsignedByte(), lastId);
    } else if (!isBoolean()) {
      valueDecoder = ValueDecoder.of(encoding, body, leftInPage, ownValues, scratch);
    } else if (encoding == Encoding.RLE && body.left() > 0) {
      idDecoder = HybridDecoder.ofLevels(body.split(body.littleEndianInt()), 1);
    } else {
      idDecoder = HybridDecoder.ofBits(body);
    }
  }

  private void openLevels(Page page, ByteCursor body) {
    int maxRepetition = column.getMaxRepetitionLevel();
    int maxDefinition = column.getMaxDefinitionLevel();
    DataPageHeaderV2 v2 = page.v2();
    if (v2 != null) {
      repetitionLevels = levels(body.split(v2.repetition_levels_byte_length), maxRepetition);
      definitionLevels = levels(body.split(v2.definition_levels_byte_length), maxDefinition);
    } else {
      DataPageHeader v1 = page.header().data_page_header;
      repetitionLevels = countedLevels(body, v1.repetition_level_encoding, maxRepetition);
      definitionLevels = countedLevels(body, v1.definition_level_encoding, maxDefinition);
    }
  }

  private static @Nullable HybridDecoder countedLevels(ByteCursor body, Encoding form, int max) {
    Damage.unless(max == 0 || form == Encoding.RLE, "a page's levels are not run-length encoded");
    return max == 0 ? null : levels(body.split(body.littleEndianInt()), max);
  }

  private static @Nullable HybridDecoder levels(ByteCursor bytes, int max) {
    return max == 0 ? null : HybridDecoder.ofLevels(bytes, max);
  }

  private boolean isBoolean() {
    return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }
}
