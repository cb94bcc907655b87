package dev.spillway.arrow.file;

import dev.spillway.arrow.parquet.ParquetSettings;
import dev.spillway.arrow.route.RowChecks;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.format.SimpleColStats;
import org.apache.paimon.format.SimpleStatsExtractor;
import org.apache.paimon.format.parquet.ParquetSimpleStatsExtractor;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.stats.SimpleStatsConverter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.Pair;
import org.apache.paimon.utils.StatsCollectorFactories;
import org.jspecify.annotations.Nullable;

/** The columns of a table's new data files, and how one is described in a manifest. */
public final class FileShape {
  private static final int LEVEL = 0;

  private final FileStoreTable table;
  private final RowType keyType;
  private final RowType valueType;
  private final RowType fileType;
  private final boolean thin;
  private final SimpleStatsExtractor extractor;
  private final SimpleStatsConverter keyStats;
  private final SimpleStatsConverter valueStats;
  private final ParquetSettings settings;

  /** A finished file. */
  record Written(Path path, boolean external, long size, long rows, ParquetMetadata footer) {
    @Nullable String externalPath() {
      return external ? path.toString() : null;
    }
  }

  public FileShape(FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    this.table = table;
    this.keyType =
        table.store() instanceof KeyValueFileStore store
            ? store.newReaderFactoryBuilder().keyType()
            : RowType.of();
    this.valueType = RowChecks.storedType(table);
    this.thin = keyed() && options.dataFileThinMode();
    this.fileType = keyed() ? KeyValue.schema(thin ? RowType.of() : keyType, valueType) : valueType;
    // Append tables have no levels.
    String statsMode =
        keyed()
            ? options.statsModePerLevel().getOrDefault(LEVEL, options.statsMode())
            : options.statsMode();
    String compression =
        keyed()
            ? options.fileCompressionPerLevel().getOrDefault(LEVEL, options.fileCompression())
            : options.fileCompression();
    this.extractor =
        new ParquetSimpleStatsExtractor(
            options.toConfiguration(),
            fileType,
            StatsCollectorFactories.createStatsFactories(
                statsMode,
                options,
                fileType.getFieldNames(),
                thin ? keyType.getFieldNames() : List.of()));
    this.keyStats = new SimpleStatsConverter(keyType);
    this.valueStats = new SimpleStatsConverter(valueType, options.statsDenseStore());
    this.settings = ParquetSettings.of(options, compression);
  }

  public boolean keyed() {
    return keyType.getFieldCount() > 0;
  }

  public RowType keyType() {
    return keyType;
  }

  public RowType valueType() {
    return valueType;
  }

  RowType fileType() {
    return fileType;
  }

  /** Thin files leave out the copy of the key columns. */
  boolean thin() {
    return thin;
  }

  ParquetSettings settings() {
    return settings;
  }

  DataFileMeta describeAppend(Written file, long firstSequence) throws IOException {
    Pair<List<String>, SimpleStats> stats = valueStats.toBinary(columnStats(file));
    return DataFileMeta.forAppend(
        file.path().getName(),
        file.size(),
        file.rows(),
        stats.getRight(),
        firstSequence,
        firstSequence + file.rows() - 1,
        table.schema().id(),
        /* extraFiles= */ List.of(),
        /* embeddedIndex= */ null,
        FileSource.APPEND,
        stats.getLeft(),
        file.externalPath(),
        /* firstRowId= */ null,
        /* writeCols= */ null);
  }

  DataFileMeta describeKeyed(Written file, KeyedSummary summary) throws IOException {
    SimpleColStats[] all = columnStats(file);
    SimpleColStats[] values =
        Arrays.copyOfRange(all, all.length - valueType.getFieldCount(), all.length);
    SimpleColStats[] keys = new SimpleColStats[keyType.getFieldCount()];
    List<String> keyNames = table.schema().trimmedPrimaryKeys();
    Arrays.setAll(keys, i -> thin ? values[valueType.getFieldIndex(keyNames.get(i))] : all[i]);
    Pair<List<String>, SimpleStats> stats = valueStats.toBinary(values);
    return DataFileMeta.create(
        file.path().getName(),
        file.size(),
        file.rows(),
        summary.minKey(),
        summary.maxKey(),
        keyStats.toBinaryAllMode(keys),
        stats.getRight(),
        summary.minSequence(),
        summary.maxSequence(),
        table.schema().id(),
        LEVEL,
        /* extraFiles= */ List.of(),
        summary.retractions(),
        /* embeddedIndex= */ null,
        FileSource.APPEND,
        stats.getLeft(),
        file.externalPath(),
        /* firstRowId= */ null,
        /* writeCols= */ null);
  }

  /** From the footer in memory, by Paimon's own rules: the file is not read back. */
  private SimpleColStats[] columnStats(Written file) throws IOException {
    return extractor.extract(table.fileIO(), file.path(), file.size(), file.footer());
  }
}
