package dev.spillway.arrow.parquet;

import dev.spillway.arrow.ColumnarErrors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** The table options that shape a Parquet file, with stock's precedence and defaults. */
public record ParquetSettings(
    CompressionCodecName codec,
    int zstdLevel,
    long rowGroupBytes,
    int pageBytes,
    int pageRows,
    int dictionaryBytes,
    Options options) {
  private static final String DICTIONARY = "parquet.enable.dictionary";

  /**
   * {@code compression} is the table's choice for the level, which {@code parquet.compression}
   * overrides.
   */
  public static ParquetSettings of(CoreOptions table, String compression) {
    Options options = table.toConfiguration();
    String codec = options.getString("parquet.compression", compression);
    MemorySize blockSize = options.get(CoreOptions.FILE_BLOCK_SIZE);
    return new ParquetSettings(
        codec.equalsIgnoreCase("none")
            ? CompressionCodecName.UNCOMPRESSED
            : CompressionCodecName.fromConf(codec),
        (int)
            number(
                options,
                "parquet.compression.codec.zstd.level",
                options.get(CoreOptions.FILE_COMPRESSION_ZSTD_LEVEL)),
        blockSize != null
            ? blockSize.getBytes()
            : number(options, "parquet.block.size", ParquetWriter.DEFAULT_BLOCK_SIZE),
        (int) number(options, "parquet.page.size", ParquetProperties.DEFAULT_PAGE_SIZE),
        (int)
            number(
                options,
                "parquet.page.row.count.limit",
                ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT),
        (int)
            number(
                options,
                "parquet.dictionary.page.size",
                ParquetProperties.DEFAULT_DICTIONARY_PAGE_SIZE),
        options);
  }

  boolean usesDictionary(ColumnDescriptor column) {
    String own = options.get(DICTIONARY + "#" + String.join(".", column.getPath()));
    // Stock reads a word that is no boolean as false for one column, and as true for all.
    return own != null
        ? own.trim().equalsIgnoreCase("true")
        : !options.getString(DICTIONARY, "").trim().equalsIgnoreCase("false");
  }

  private static long number(Options options, String key, long fallback) {
    String text = options.get(key);
    if (text == null) {
      return fallback;
    }
    try {
      long value = Long.parseLong(text.trim());
      if (value > 0 || key.endsWith(".level")) {
        return value;
      }
    } catch (NumberFormatException e) {
      throw ColumnarErrors.badParquetNumber(key, text);
    }
    throw ColumnarErrors.badParquetNumber(key, text);
  }
}
