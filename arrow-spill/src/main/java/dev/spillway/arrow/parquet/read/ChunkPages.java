package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.parquet.format.ByteCursor;
import dev.spillway.arrow.parquet.format.Damage;
import java.io.IOException;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.paimon.shade.org.apache.parquet.format.DataPageHeaderV2;
import org.apache.paimon.shade.org.apache.parquet.format.Encoding;
import org.apache.paimon.shade.org.apache.parquet.format.OffsetIndex;
import org.apache.paimon.shade.org.apache.parquet.format.PageHeader;
import org.apache.paimon.shade.org.apache.parquet.format.PageLocation;
import org.apache.paimon.shade.org.apache.parquet.format.PageType;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** The pages of one column chunk. Only those whose body is asked for are decompressed. */
final class ChunkPages {
  // Above this, a page's size is believed only if the footer's size of the chunk allows it.
  private static final int HARMLESS_PAGE = 4 << 20;

  private final ParquetInput file;
  private final ColumnChunkMetaData chunk;
  private final ReadAhead input;
  private final long end;
  private long position;
  private long entriesLeft;
  private @Nullable List<PageLocation> locations;
  private int nextLocation;

  /** A page, of which only the header has been read. */
  record Page(PageHeader header, long body) {
    boolean isDictionary() {
      return header.type == PageType.DICTIONARY_PAGE;
    }

    @Nullable DataPageHeaderV2 v2() {
      return header.type == PageType.DATA_PAGE_V2 ? header.data_page_header_v2 : null;
    }

    /** Its levels, or a dictionary's values. */
    int entries() {
      DataPageHeaderV2 v2 = v2();
      return isDictionary()
          ? header.dictionary_page_header.num_values
          : v2 != null ? v2.num_values : header.data_page_header.num_values;
    }

    Encoding encoding() {
      DataPageHeaderV2 v2 = v2();
      return v2 != null ? v2.encoding : header.data_page_header.encoding;
    }
  }

  ChunkPages(ParquetInput file, ColumnChunkMetaData chunk, ReadAhead input) {
    this.file = file;
    this.chunk = chunk;
    this.input = input;
    this.end = file.endOf(chunk);
    this.position = chunk.getStartingPos();
    this.entriesLeft = chunk.getValueCount();
  }

  ColumnChunkMetaData chunk() {
    return chunk;
  }

  ParquetInput file() {
    return file;
  }

  /** The next dictionary or data page, or null after the last. */
  @Nullable Page next() throws IOException {
    while (entriesLeft > 0 && position < chunk.getStartingPos() + chunk.getTotalSize()) {
      Page page = pageAt(position);
      position = page.body() + page.header().compressed_page_size;
      if (page.isDictionary()) {
        return page;
      } else if (page.header().type != PageType.INDEX_PAGE) {
        Damage.unless(
            page.entries() >= 0 && page.entries() <= entriesLeft,
            "a page has more values than its column");
        entriesLeft -= page.entries();
        return page;
      }
    }
    return null;
  }

  /** For a reader that jumped over it. */
  Page dictionary() throws IOException {
    Page first = pageAt(chunk.getStartingPos());
    Damage.unless(first.isDictionary(), "a column lacks its dictionary");
    return first;
  }

  /**
   * Goes to the page that has this row, if the offset index shows that to be one still to come.
   *
   * @return that page's first row, or -1 if nothing has changed
   */
  long jumpTo(int row) throws IOException {
    List<PageLocation> pages = locations();
    while (nextLocation < pages.size() && pages.get(nextLocation).first_row_index <= row) {
      nextLocation++;
    }
    if (nextLocation == 0 || pages.get(nextLocation - 1).offset < position) {
      return -1;
    }
    position = pages.get(nextLocation - 1).offset;
    return pages.get(nextLocation - 1).first_row_index;
  }

  /** The data pages in order, or none if the chunk has no offset index. */
  List<PageLocation> locations() throws IOException {
    if (locations == null) {
      OffsetIndex index = file.index(chunk.getOffsetIndexReference(), new OffsetIndex());
      locations = index == null ? List.of() : index.page_locations;
      long offset = chunk.getStartingPos() - 1;
      long row = 0;
      for (PageLocation page : locations) {
        Damage.unless(
            page.offset > offset && page.offset < end && page.first_row_index >= row,
            "an offset index is out of order");
        offset = page.offset;
        row = page.first_row_index;
      }
    }
    return locations;
  }

  /** Decompresses a page into the target, which it replaces. */
  ByteCursor body(Page page, GrowableBytes target) throws IOException {
    PageHeader header = page.header();
    int stored = header.compressed_page_size;
    int size = header.uncompressed_page_size;
    Damage.unless(
        size >= 0 && size <= Math.max(HARMLESS_PAGE, chunk.getTotalUncompressedSize()),
        "a page is larger than its column");
    int from = input.load(page.body(), stored);
    byte[] source = input.array();
    if (header.isSetCrc()) {
      CRC32 checksum = new CRC32();
      checksum.update(source, from, stored);
      Damage.unless((int) checksum.getValue() == header.crc, "a page fails its checksum");
    }
    DataPageHeaderV2 v2 = page.v2();
    long levels =
        v2 == null ? 0 : (long) v2.repetition_levels_byte_length + v2.definition_levels_byte_length;
    Damage.unless(levels >= 0 && levels <= Math.min(stored, size), "a page's levels exceed it");
    if (target.capacity() < size + Long.BYTES || target.capacity() / 8 > size + HARMLESS_PAGE) {
      target.release();
    }
    target.truncate(0);
    target.extend(size);
    int raw = (int) levels;
    System.arraycopy(source, from, target.array(), 0, raw);
    CompressionCodecName codec =
        v2 == null || v2.is_compressed ? chunk.getCodec() : CompressionCodecName.UNCOMPRESSED;
    file.decompressor.decompress(
        codec, source, from + raw, stored - raw, target.array(), raw, size - raw);
    return new ByteCursor(target.array(), 0, size);
  }

  private Page pageAt(long offset) throws IOException {
    PageHeader header = input.struct(offset, end, new PageHeader());
    boolean complete =
        switch (header.type) {
          case DATA_PAGE -> header.isSetData_page_header();
          case DATA_PAGE_V2 -> header.isSetData_page_header_v2();
          case DICTIONARY_PAGE -> header.isSetDictionary_page_header();
          case INDEX_PAGE -> true;
        };
    Damage.unless(
        complete
            && header.compressed_page_size >= 0
            && header.compressed_page_size <= end - input.structEnd(),
        "a page's header is wrong");
    return new Page(header, input.structEnd());
  }
}
