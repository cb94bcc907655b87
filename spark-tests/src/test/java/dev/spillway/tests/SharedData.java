package dev.spillway.tests;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Assumptions;

/** Files that others wrote, which are kept beside the project and not in it. */
public final class SharedData {
  private static final Path ROOT =
      Path.of(System.getProperty("spillway.data", "../../shared/data"))
          .toAbsolutePath()
          .normalize();

  private SharedData() {}

  /** Skips the test if the folder is missing, and says so: Maven shows no reason for a skip. */
  public static Path folder(String name) {
    Path folder = ROOT.resolve(name);
    if (!Files.isDirectory(folder)) {
      String message =
          "SKIPPED a test of files that others wrote: there is no %s. Set -Dspillway.data to the folder that holds %s."
              .formatted(folder, name);
      System.err.println(message);
      Assumptions.abort(message);
    }
    return folder;
  }
}
