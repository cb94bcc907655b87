package dev.spillway.arrow.parquet.write;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** The version that the build wrote beside this class. */
public final class SpillwayVersion {
  private SpillwayVersion() {}

  public static String current() {
    try (InputStream in = SpillwayVersion.class.getResourceAsStream("version.txt")) {
      return new String(
              Objects.requireNonNull(in, "The jar lacks its version.txt").readAllBytes(),
              StandardCharsets.UTF_8)
          .strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
