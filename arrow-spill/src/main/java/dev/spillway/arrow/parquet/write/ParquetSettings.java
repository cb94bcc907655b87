package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.ColumnarErrors;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * The table options that shape a Parquet file, with stock's precedence and defaults. They are
 * parsed as stock parses them, by Hadoop's configuration.
 */
public record ParquetSettings(
    CompressionCodecName codec,
    int zstdLevel,
    long rowGroupBytes,
    int pageBytes,
    int pageRows,
    int dictionaryBytes,
    Configuration options) {
  private static final String DICTIONARY = "parquet.enable.dictionary";
  // parquet-java's smallest buffer.
  private static final int MIN_PAGE_BYTES = 64;
  // A page lies in one array, with its levels and again in its compressed form.
  private static final int MAX_PAGE_BYTES = 256 << 20;

  /**
   * {@code compression} is the table's choice for the level, which {@code parquet.compression}
   * overrides.
   */
  public static ParquetSettings of(CoreOptions table, String compression) {
    Configuration options = new Configuration(false);
    table
        .toMap()
        .forEach(
            (key, value) -> {
              if (key.startsWith("parquet.")) {
                options.set(key, value);
              }
            });
    String codecName = options.get("parquet.compression", compression);
    CompressionCodecName codec =
        codecName.equalsIgnoreCase("none")
            ? CompressionCodecName.UNCOMPRESSED
            : CompressionCodecName.fromConf(codecName);
    int zstdLevel = table.toConfiguration().get(CoreOptions.FILE_COMPRESSION_ZSTD_LEVEL);
    MemorySize blockSize = table.toConfiguration().get(CoreOptions.FILE_BLOCK_SIZE);
    return new ParquetSettings(
        codec,
        codec == CompressionCodecName.ZSTD
            ? intOf(options, "parquet.compression.codec.zstd.level", zstdLevel, Integer.MIN_VALUE)
            : zstdLevel,
        blockSize != null
            ? blockSize.getBytes()
            : number(
                options,
                "parquet.block.size",
                ParquetWriter.DEFAULT_BLOCK_SIZE,
                Long.MIN_VALUE,
                Long.MAX_VALUE),
        pageBytes(
            options, "parquet.page.size", ParquetProperties.DEFAULT_PAGE_SIZE, MIN_PAGE_BYTES),
        intOf(
            options,
            "parquet.page.row.count.limit",
            ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT,
            1),
        pageBytes(
            options,
            "parquet.dictionary.page.size",
            ParquetProperties.DEFAULT_DICTIONARY_PAGE_SIZE,
            1),
        options);
  }

  /** The most level entries in a page: nulls and empty lists have no value bytes to end it. */
  int pageEntries() {
    return Math.max(pageBytes, ParquetProperties.DEFAULT_PAGE_SIZE) / Integer.BYTES;
  }

  boolean usesDictionary(ColumnDescriptor column) {
    String own = DICTIONARY + "#" + String.join(".", column.getPath());
    // Stock reads a word that is no boolean as false for one column, and as true for all.
    return options.get(own) != null
        ? options.getBoolean(own, false)
        : options.getBoolean(DICTIONARY, true);
  }

  private static int pageBytes(Configuration options, String key, int fallback, int min) {
    return Math.min(MAX_PAGE_BYTES, intOf(options, key, fallback, min));
  }

  private static int intOf(Configuration options, String key, int fallback, int min) {
    return (int) number(options, key, fallback, min, Integer.MAX_VALUE);
  }

  private static long number(Configuration options, String key, long fallback, long min, long max) {
    long value;
    try {
      value = options.getLong(key, fallback);
    } catch (NumberFormatException e) {
      throw ColumnarErrors.badParquetNumber(key, options.get(key), min, max);
    }
    if (value < min || value > max) {
      throw ColumnarErrors.badParquetNumber(key, options.get(key), min, max);
    }
    return value;
  }
}
