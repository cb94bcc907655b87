package dev.spillway.spark.view.plan;

import java.util.Locale;

/** How a view is refreshed. */
enum Method {
  NONE,
  INCREMENTAL,
  FULL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
