package dev.spillway.arrow.file;

import dev.spillway.arrow.column.BatchConsumer;
import java.io.IOException;
import org.apache.paimon.io.DataFileMeta;

/** Writes one file, and keeps what its manifest entry needs. */
sealed interface FileWriter extends BatchConsumer permits AppendFileWriter, KeyedFileWriter {
  DataFiles.Open file();

  DataFileMeta finish() throws IOException;
}
