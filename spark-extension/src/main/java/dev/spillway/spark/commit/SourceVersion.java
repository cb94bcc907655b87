package dev.spillway.spark.commit;

import dev.spillway.changelog.history.Position;
import java.net.URI;
import java.nio.file.Paths;
import java.util.Objects;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;

/**
 * One source of a table, and the snapshot of it that the table holds.
 *
 * @param name the source's database and table, for people to read
 * @param location relative to the target's, where both are in one file system, so that a warehouse
 *     can move
 * @param position the snapshot's id, its identity and the schema's id
 */
public record SourceVersion(String name, String branch, String location, Position position) {
  public static SourceVersion of(FileStoreTable source, Position position, FileStoreTable target) {
    return new SourceVersion(
        source.fullName(), source.snapshotManager().branch(), locate(source, target), position);
  }

  /** Whether both name one place and branch. The table there may have been made again. */
  public boolean hasPlaceOf(SourceVersion other) {
    return location.equals(other.location) && branch.equals(other.branch);
  }

  /** The source's directory, given the table that has this in its record. */
  public Path directory(FileStoreTable target) {
    return new Path(target.location(), location);
  }

  private static String locate(FileStoreTable source, FileStoreTable target) {
    URI from = target.location().toUri();
    URI to = source.location().toUri();
    boolean near =
        schemeOf(from).equals(schemeOf(to))
            && Objects.equals(from.getAuthority(), to.getAuthority());
    if (!near) {
      return source.location().toString();
    }
    var start = Paths.get(from.getPath()).toAbsolutePath();
    return "./" + start.relativize(Paths.get(to.getPath()).toAbsolutePath());
  }

  private static String schemeOf(URI location) {
    return Objects.requireNonNullElse(location.getScheme(), "file");
  }
}
