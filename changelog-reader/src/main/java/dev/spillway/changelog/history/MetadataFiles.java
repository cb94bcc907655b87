package dev.spillway.changelog.history;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;

/**
 * Tells a file that is gone from one that cannot be read. A local file system reports "permission
 * denied" and "too many open files" as a missing file or an empty directory.
 */
public final class MetadataFiles {
  /** Reads one file. */
  public interface Read<T> {
    T read() throws FileNotFoundException;
  }

  private MetadataFiles() {}

  /** The file's content, or nothing if the file is known not to exist. */
  public static <T> Optional<T> read(FileIO io, Path file, Read<T> read) {
    try {
      return Optional.of(read.read());
    } catch (FileNotFoundException first) {
      if (isAbsent(io, file)) {
        return Optional.empty();
      }
    }
    try {
      // It may have been written just after the first attempt.
      return Optional.of(read.read());
    } catch (FileNotFoundException e) {
      throw new UncheckedIOException("Cannot read " + file + ": " + e.getMessage(), e);
    }
  }

  /** The result of a search of a directory, which is empty only if the directory can be listed. */
  public static <T> Optional<T> search(Path directory, Supplier<Optional<T>> search) {
    Optional<T> found = search.get();
    if (found.isPresent() || !isLocal(directory)) {
      return found;
    }
    try (var entries = Files.newDirectoryStream(local(directory))) {
      return entries.iterator().hasNext() ? search.get() : found;
    } catch (NoSuchFileException e) {
      return found;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list " + directory + ": " + e, e);
    }
  }

  /** Whether the file is known not to exist. */
  public static boolean isAbsent(FileIO io, Path file) {
    try {
      return isLocal(file) ? Files.notExists(local(file)) : !io.exists(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isLocal(Path path) {
    String scheme = path.toUri().getScheme();
    return scheme == null || scheme.equals("file");
  }

  private static java.nio.file.Path local(Path path) {
    return java.nio.file.Path.of(path.toUri().getPath());
  }
}
