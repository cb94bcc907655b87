package dev.spillway.spark.shim;

import dev.spillway.arrow.options.Option;
import java.util.List;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.TypedConfigBuilder;
import org.apache.spark.sql.internal.SQLConf;

/** Makes settings known to Spark, so that {@code SET -v} lists them. */
public final class ListedSettings {
  private ListedSettings() {}

  /** As text, so that Spillway's own parser still judges the values. */
  public static synchronized void add(List<Option<?>> settings) {
    for (Option<?> setting : settings) {
      // Spark keeps one list for the JVM, and refuses a name twice.
      if (ConfigEntry.findEntry(setting.name()) == null) {
        TypedConfigBuilder<String> entry =
            SQLConf.buildConf(setting.name()).doc(setting.meaning()).stringConf();
        if (setting.byDefault() == null) {
          entry.createOptional();
        } else {
          entry.createWithDefaultString(setting.byDefault());
        }
      }
    }
  }
}
