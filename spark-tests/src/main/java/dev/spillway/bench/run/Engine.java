package dev.spillway.bench.run;

import java.util.Locale;

/** Something that takes a turn in a workload. */
public enum Engine {
  SPILLWAY("Spillway"),
  STOCK_V1("Stock Paimon, V1 writer"),
  STOCK_V2("Stock Paimon, V2 writer"),
  NO_CHANGELOG("Stock Paimon, no changelog"),
  PARQUET("Spark Parquet"),
  COMET("Comet's Parquet writer"),
  ICEBERG("Iceberg"),
  DELTA("Delta"),
  DUCKDB("DuckDB"),
  SCAN("The scan alone");

  private final String label;

  Engine(String label) {
    this.label = label;
  }

  /** The name in reports. */
  public String label() {
    return label;
  }

  public boolean isStock() {
    return this == STOCK_V1 || this == STOCK_V2;
  }

  public boolean writesPaimon() {
    return this == SPILLWAY || this == NO_CHANGELOG || isStock();
  }

  /** The name on the command line. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
