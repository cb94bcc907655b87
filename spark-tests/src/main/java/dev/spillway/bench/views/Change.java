package dev.spillway.bench.views;

/** Which of the facts and orders are updated between two refreshes. */
public enum Change {
  RECENT("0.1% of facts and orders, in the last two partitions", 2, 0.001),
  SCATTERED("0.1% of facts and orders, scattered", Sales.MONTHS, 0.001),
  BULK("30% of facts and orders", Sales.MONTHS, 0.3);

  final String description;
  final int months;
  final double share;

  Change(String description, int months, double share) {
    this.description = description;
    this.months = months;
    this.share = share;
  }
}
