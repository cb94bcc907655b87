package dev.spillway.spark.task;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.hadoop.SerializableConfiguration;
import org.apache.paimon.utils.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Something with a Paimon table in it, on its way to tasks. Spark serializes a task's code several
 * times, and Hadoop compresses each of the thousand entries of a table's configuration apart, which
 * costs a small job a tenth of its time.
 */
public final class Shipped<T extends Serializable> implements Serializable {
  private static final long serialVersionUID = 1L;

  private transient @Nullable T value;
  private byte @Nullable [] bytes;

  public Shipped(T value) {
    this.value = value;
  }

  public synchronized T get() {
    if (value == null) {
      try {
        value =
            InstantiationUtil.deserializeObject(
                Objects.requireNonNull(bytes), Thread.currentThread().getContextClassLoader());
      } catch (IOException | ClassNotFoundException e) {
        throw new IllegalStateException("Cannot load the table that the driver sent", e);
      }
    }
    return value;
  }

  private synchronized void writeObject(ObjectOutputStream out) throws IOException {
    if (bytes == null) {
      var buffer = new ByteArrayOutputStream();
      try (var plain = new PlainSettings(buffer)) {
        plain.writeObject(value);
      }
      bytes = buffer.toByteArray();
    }
    out.defaultWriteObject();
  }

  private static final class PlainSettings extends ObjectOutputStream {
    PlainSettings(OutputStream out) throws IOException {
      super(out);
      enableReplaceObject(true);
    }

    @Override
    protected Object replaceObject(Object part) {
      return part instanceof SerializableConfiguration hadoop ? new Entries(hadoop.get()) : part;
    }
  }

  private static final class Entries implements Serializable {
    private static final long serialVersionUID = 1L;

    private final Map<String, String> entries = new HashMap<>();

    Entries(Configuration hadoop) {
      hadoop.forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
    }

    private Object readResolve() {
      var hadoop = new Configuration(false);
      entries.forEach(hadoop::set);
      return new SerializableConfiguration(hadoop);
    }
  }
}
