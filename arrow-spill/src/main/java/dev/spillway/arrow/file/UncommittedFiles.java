package dev.spillway.arrow.file;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.index.IndexPathFactory;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.utils.FileStorePathFactory;

/**
 * Deletes the files of commit messages that will never be committed. Use this and not Paimon's
 * {@code TableCommit.abort}, which also deletes live files that a compaction only moved up a level.
 */
public final class UncommittedFiles {
  private UncommittedFiles() {}

  public static void delete(FileStoreTable table, List<CommitMessage> messages) {
    FileIO fileIO = table.fileIO();
    FileStorePathFactory paths = table.store().pathFactory();
    for (CommitMessage message : messages) {
      DataIncrement added = ((CommitMessageImpl) message).newFilesIncrement();
      CompactIncrement compacted = ((CommitMessageImpl) message).compactIncrement();
      Set<String> inputs =
          compacted.compactBefore().stream()
              .map(DataFileMeta::fileName)
              .collect(Collectors.toSet());

      List<DataFileMeta> files = new ArrayList<>(added.newFiles());
      files.addAll(added.changelogFiles());
      files.addAll(compacted.changelogFiles());
      compacted.compactAfter().stream()
          .filter(file -> !inputs.contains(file.fileName()))
          .forEach(files::add);
      DataFilePathFactory dataPaths =
          paths.createDataFilePathFactory(message.partition(), message.bucket());
      files.forEach(file -> file.collectFiles(dataPaths).forEach(fileIO::deleteQuietly));

      List<IndexFileMeta> indexes = new ArrayList<>(added.newIndexFiles());
      indexes.addAll(compacted.newIndexFiles());
      IndexPathFactory indexPaths = paths.indexFileFactory(message.partition(), message.bucket());
      indexes.forEach(index -> fileIO.deleteQuietly(indexPaths.toPath(index)));
    }
  }
}
