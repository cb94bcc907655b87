package dev.spillway.arrow.parquet.format;

import org.apache.paimon.shade.org.apache.parquet.io.ParquetDecodingException;

/** How a decoder says that its bytes are wrong. Whoever knows the file's name adds that. */
public final class Damage {
  private Damage() {}

  public static void unless(boolean sound, String problem) {
    if (!sound) {
      throw new ParquetDecodingException(problem);
    }
  }

  public static ParquetDecodingException of(String problem, Exception cause) {
    return new ParquetDecodingException(problem, cause);
  }
}
