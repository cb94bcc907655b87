package dev.spillway.bench.data;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.io.LocalInputFile;

/** The Parquet files that an engine left under a table's directory. */
public record DataFiles(List<Path> paths, long bytes) {
  public static final DataFiles NONE = new DataFiles(List.of(), 0);

  public static DataFiles under(Path table) throws IOException {
    if (!Files.exists(table)) {
      return NONE;
    }
    try (Stream<Path> files = Files.walk(table)) {
      return of(
          files
              .filter(file -> file.toString().endsWith(".parquet"))
              .filter(file -> !table.relativize(file).startsWith("_delta_log"))
              .toList());
    }
  }

  /** Without the files that a copy of the table began with. */
  public DataFiles without(DataFiles original) {
    var names = Set.copyOf(original.paths.stream().map(Path::getFileName).toList());
    return of(paths.stream().filter(path -> !names.contains(path.getFileName())).toList());
  }

  public int count() {
    return paths.size();
  }

  /** How many of the files Spillway's encoder wrote. */
  public int countFromSpillway() throws IOException {
    return countBy(footer -> footer.getKeyValueMetaData().containsKey("spillway.version"));
  }

  /** How many of the files Comet's native writer wrote. It hands what it cannot write to Spark. */
  public int countFromComet() throws IOException {
    return countBy(footer -> footer.getCreatedBy().contains("parquet-rs"));
  }

  public double bytesPerRecord() throws IOException {
    return (double) bytes / sum(ParquetFileReader::getRecordCount);
  }

  private int countBy(Predicate<FileMetaData> writer) throws IOException {
    return (int) sum(file -> writer.test(file.getFileMetaData()) ? 1 : 0);
  }

  private long sum(ToLongFunction<ParquetFileReader> figure) throws IOException {
    var options = ParquetReadOptions.builder().build();
    long sum = 0;
    for (Path path : paths) {
      try (var reader = ParquetFileReader.open(new LocalInputFile(path), options)) {
        sum += figure.applyAsLong(reader);
      }
    }
    return sum;
  }

  private static DataFiles of(List<Path> paths) {
    return new DataFiles(paths, paths.stream().mapToLong(path -> path.toFile().length()).sum());
  }
}
