package dev.spillway.arrow.task;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Where spill files go, and what wraps their bytes on the way, such as encryption. */
public interface SpillDisk {
  /** A name that no other file has. */
  File newFile() throws IOException;

  default OutputStream write(File file) throws IOException {
    return new FileOutputStream(file);
  }

  default InputStream read(File file) throws IOException {
    return new FileInputStream(file);
  }
}
