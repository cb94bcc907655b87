package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.parquet.format.Damage;
import dev.spillway.arrow.parquet.read.ValueSet.Share;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.paimon.shade.org.apache.parquet.column.EncodingStats;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;
import org.apache.paimon.shade.org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.paimon.shade.org.apache.parquet.format.ColumnIndex;
import org.apache.paimon.shade.org.apache.parquet.format.PageLocation;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.jspecify.annotations.Nullable;

/** A filter on one column. It judges each entry of a dictionary once. */
final class ColumnTest implements RowTest {
  private final Window window;
  private final ValueSet passing;
  private final boolean nullPasses;
  private final List<Object> singleValues;

  // By pick plus one, so that a null has the first.
  private byte[] ofDictionary = new byte[1];
  private final byte[] ofValues = new byte[Window.ENTRIES + 1];
  private @Nullable ChunkPages dictionaryOwner;

  /** If {@code singleValues} has any, they are all that pass. */
  ColumnTest(Window window, ValueSet passing, boolean nullPasses, List<Object> singleValues) {
    this.singleValues = singleValues;
    this.window = window;
    this.passing = passing;
    this.nullPasses = nullPasses;
  }

  @Override
  public BitSet candidates(int rows) throws IOException {
    ColumnChunkMetaData chunk = window.pages().chunk();
    Statistics<?> statistics = chunk.getStatistics();
    long nulls = statistics.isNumNullsSet() ? statistics.getNumNulls() : -1;
    Share share = nulls == rows ? Share.NONE : Share.SOME;
    if (statistics.hasNonNullValue()) {
      share = between(statistics.getMinBytes(), statistics.getMaxBytes());
    }
    BitSet found = new BitSet();
    if (!(nullPasses && nulls != 0)
        && (share == Share.NONE || missesBloomFilter(chunk) || missesDictionary(chunk, share))) {
      return found;
    }
    found.set(0, rows);
    if (share != Share.ALL || (!nullPasses && nulls > rows / 2)) {
      dropPages(chunk, found, rows);
    }
    return found;
  }

  @Override
  public int test(int firstRow, int rows, byte[] verdicts) throws IOException {
    window.seek(firstRow);
    int from = window.entryOf(firstRow);
    int count = Math.min(rows, window.size - from);
    int[] picks = window.picks;
    byte[] byPick = window.usesDictionary() ? judgeDictionary() : judgeValues(from, from + count);
    if (window.isInOrder()) {
      System.arraycopy(byPick, from + 1, verdicts, 0, count);
    } else {
      for (int i = 0; i < count; i++) {
        verdicts[i] = byPick[picks[from + i] + 1];
      }
    }
    return count;
  }

  private byte[] judgeValues(int from, int to) {
    int[] picks = window.picks;
    int first = from;
    int last = to - 1;
    while (first <= last && picks[first] < 0) {
      first++;
    }
    while (first <= last && picks[last] < 0) {
      last--;
    }
    if (first <= last) {
      passing.test(window.values, picks[first], picks[last] + 1, ofValues);
    }
    ofValues[0] = (byte) (nullPasses ? 1 : 0);
    return ofValues;
  }

  private byte[] judgeDictionary() throws IOException {
    if (dictionaryOwner != window.pages()) {
      PlainValues dictionary = window.dictionary();
      ofDictionary = new byte[dictionary.count + 1];
      ofDictionary[0] = (byte) (nullPasses ? 1 : 0);
      passing.test(dictionary, 0, dictionary.count, ofDictionary);
      dictionaryOwner = window.pages();
    }
    return ofDictionary;
  }

  private boolean missesBloomFilter(ColumnChunkMetaData chunk) throws IOException {
    BloomFilter filter = singleValues.isEmpty() ? null : window.pages().file().bloomFilter(chunk);
    return filter != null
        && singleValues.stream().noneMatch(value -> filter.findHash(filter.hash(value)));
  }

  private boolean missesDictionary(ColumnChunkMetaData chunk, Share share) throws IOException {
    EncodingStats pages = chunk.getEncodingStats();
    if (share == Share.ALL
        || pages == null
        || !pages.hasDictionaryPages()
        || pages.hasNonDictionaryEncodedPages()) {
      return false;
    }
    byte[] verdicts = judgeDictionary();
    return Arrays.equals(
        verdicts, 1, verdicts.length, new byte[verdicts.length], 1, verdicts.length);
  }

  private void dropPages(ColumnChunkMetaData chunk, BitSet found, int rows) throws IOException {
    ColumnIndex index =
        window.pages().file().index(chunk.getColumnIndexReference(), new ColumnIndex());
    List<PageLocation> pages = index == null ? List.of() : window.pages().locations();
    if (index == null || pages.isEmpty()) {
      return;
    }
    Damage.unless(
        index.null_pages.size() == pages.size()
            && index.min_values.size() == pages.size()
            && index.max_values.size() == pages.size()
            && (!index.isSetNull_counts() || index.null_counts.size() == pages.size())
            && pages.get(pages.size() - 1).first_row_index <= rows,
        "a column index disagrees with its pages");
    for (int i = 0; i < pages.size(); i++) {
      int from = (int) pages.get(i).first_row_index;
      int to = i + 1 < pages.size() ? (int) pages.get(i + 1).first_row_index : rows;
      long nulls = index.isSetNull_counts() ? index.null_counts.get(i) : -1;
      // Some writers flag a page as all null when they merely have no bounds for it.
      boolean noValuePasses =
          index.null_pages.get(i)
              ? nulls == to - from
              : between(bytes(index.min_values.get(i)), bytes(index.max_values.get(i)))
                  == Share.NONE;
      if (noValuePasses && !(nullPasses && nulls != 0)) {
        found.clear(from, to);
      }
    }
  }

  /** Bounds that are cut short, as of a long value of fixed length, are not used. */
  private Share between(byte[] min, byte[] max) {
    int width = window.values.width;
    return width == 0 || (min.length == width && max.length == width)
        ? passing.between(min, max)
        : Share.SOME;
  }

  private static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }
}
