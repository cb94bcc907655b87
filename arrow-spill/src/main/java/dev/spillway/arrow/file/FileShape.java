package dev.spillway.arrow.file;

import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.parquet.write.ParquetSettings;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.route.RowChecks;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.fileindex.FileIndexOptions;
import org.apache.paimon.format.SimpleColStats;
import org.apache.paimon.format.SimpleStatsExtractor;
import org.apache.paimon.format.parquet.ParquetSimpleStatsExtractor;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.stats.SimpleStatsConverter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.Pair;
import org.apache.paimon.utils.StatsCollectorFactories;
import org.jspecify.annotations.Nullable;

/**
 * What the table's options say of one kind of file: its columns, level, codec and statistics, and
 * when it is full.
 */
public final class FileShape {
  private final FileStoreTable table;
  private final Role role;
  private final int level;
  private final RecordLayout layout;
  private final RowType fileType;
  private final boolean thin;
  private final SimpleStatsExtractor extractor;
  private final SimpleStatsConverter keyStats;
  private final SimpleStatsConverter valueStats;
  private final ParquetSettings settings;
  private final FileIndexOptions indexes;
  private final long targetBytes;
  private final long targetRows;
  private @Nullable KeyProjection keys;

  private enum Role {
    NEW_DATA,
    CHANGELOG,
    COMPACTED
  }

  /** The statistics of a finished file. {@code valueColumns} is null if all columns have some. */
  record Stats(SimpleStats keys, SimpleStats values, @Nullable List<String> valueColumns) {}

  private FileShape(FileStoreTable table, Role role, int level) {
    CoreOptions options = table.coreOptions();
    RowType keyType = RecordLayout.keyTypeOf(table);
    // A row's place no longer tells its id and its number once the row has moved.
    RowType valueType =
        role == Role.COMPACTED && options.rowTrackingEnabled()
            ? SpecialFields.rowTypeWithRowTracking(table.rowType())
            : RowChecks.storedType(table);
    this.table = table;
    this.role = role;
    this.level = level;
    this.layout = new RecordLayout(keyType, valueType);
    this.thin = keyed() && options.dataFileThinMode();
    this.fileType = keyed() ? KeyValue.schema(thin ? RowType.of() : keyType, valueType) : valueType;
    this.extractor =
        new ParquetSimpleStatsExtractor(
            options.toConfiguration(),
            fileType,
            StatsCollectorFactories.createStatsFactories(
                choose(
                    options.changelogFileStatsMode(),
                    options.statsModePerLevel(),
                    options.statsMode()),
                options,
                fileType.getFieldNames(),
                thin ? keyType.getFieldNames() : List.of()));
    this.keyStats = new SimpleStatsConverter(keyType);
    this.valueStats = new SimpleStatsConverter(valueType, options.statsDenseStore());
    this.settings =
        ParquetSettings.of(
            options,
            choose(
                options.changelogFileCompression(),
                options.fileCompressionPerLevel(),
                options.fileCompression()));
    this.indexes = role == Role.CHANGELOG ? new FileIndexOptions() : options.indexColumnsOptions();
    this.targetBytes = options.targetFileSize(keyed());
    this.targetRows = role == Role.NEW_DATA ? options.targetFileRowNum() : Long.MAX_VALUE;
  }

  public static FileShape ofNewData(FileStoreTable table) {
    return new FileShape(table, Role.NEW_DATA, 0);
  }

  /** Of the files in which the {@code input} changelog producer keeps every new record. */
  public static FileShape ofChangelog(FileStoreTable table) {
    return new FileShape(table, Role.CHANGELOG, 0);
  }

  /** Of those in which a compaction to this level stores its changes. */
  public static FileShape ofChangelog(FileStoreTable table, int level) {
    return new FileShape(table, Role.CHANGELOG, level);
  }

  /** Of a compaction's output. An append table's has level 0. */
  public static FileShape ofCompacted(FileStoreTable table, int level) {
    return new FileShape(table, Role.COMPACTED, level);
  }

  public boolean keyed() {
    return layout.keyType().getFieldCount() > 0;
  }

  /** Only its value type applies to an append table. */
  public RecordLayout layout() {
    return layout;
  }

  public long rowGroupBytes() {
    return settings.rowGroupBytes();
  }

  FileStoreTable table() {
    return table;
  }

  int level() {
    return level;
  }

  FileSource source() {
    return role == Role.COMPACTED ? FileSource.COMPACT : FileSource.APPEND;
  }

  Path newPath(DataFilePathFactory paths) {
    return role == Role.CHANGELOG ? paths.newChangelogPath() : paths.newPath();
  }

  RowType fileType() {
    return fileType;
  }

  /** Thin files leave out the copy of the key columns. */
  boolean thin() {
    return thin;
  }

  /** Gives a record's key as a manifest holds it. */
  KeyProjection keys() {
    if (keys == null) {
      keys = new KeyProjection(layout.keyType(), layout.keyType().getFieldNames());
    }
    return keys;
  }

  public ParquetSettings settings() {
    return settings;
  }

  /** The sequence numbers, and both copies of a key of one column. */
  List<String> distinctColumns() {
    List<String> names = new ArrayList<>(List.of(SpecialFields.SEQUENCE_NUMBER.name()));
    if (layout.keyType().getFieldCount() == 1) {
      names.addAll(layout.keyType().getFieldNames());
      names.addAll(table.schema().trimmedPrimaryKeys());
    }
    return names;
  }

  FileIndexOptions indexes() {
    return indexes;
  }

  long targetBytes() {
    return targetBytes;
  }

  long targetRows() {
    return targetRows;
  }

  /** From the footer in memory, by Paimon's own rules: the file is not read back. */
  Stats stats(Path path, long size, ParquetMetadata footer) throws IOException {
    RowType valueType = layout.valueType();
    SimpleColStats[] all = extractor.extract(table.fileIO(), path, size, footer);
    SimpleColStats[] values =
        Arrays.copyOfRange(all, all.length - valueType.getFieldCount(), all.length);
    SimpleColStats[] ofKeys = new SimpleColStats[layout.keyType().getFieldCount()];
    List<String> keyNames = keyed() ? table.schema().trimmedPrimaryKeys() : List.of();
    Arrays.setAll(ofKeys, i -> thin ? values[valueType.getFieldIndex(keyNames.get(i))] : all[i]);
    Pair<List<String>, SimpleStats> stored = valueStats.toBinary(values);
    return new Stats(keyStats.toBinaryAllMode(ofKeys), stored.getRight(), stored.getLeft());
  }

  private String choose(@Nullable String forChangelog, Map<Integer, String> byLevel, String usual) {
    if (role == Role.CHANGELOG && forChangelog != null) {
      return forChangelog;
    }
    // Append tables have no levels.
    return keyed() ? byLevel.getOrDefault(level, usual) : usual;
  }
}
