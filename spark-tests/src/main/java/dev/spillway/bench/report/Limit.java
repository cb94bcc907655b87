package dev.spillway.bench.report;

import dev.spillway.bench.report.Measurement.Role;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;

/** A measured ratio, and the bound that the project holds it to. */
public record Limit(String what, double ratio, double bound, boolean lowerIsBetter) {
  private static final double LARGEST_FILES = 1.03;

  public static Limit atMost(String what, double ratio, double bound) {
    return new Limit(what, ratio, bound, true);
  }

  /** Empty unless both Spillway and stock Paimon ran. */
  public static List<Limit> speedUp(List<Measurement> rows, double bound) {
    return compare(
        rows,
        (ours, stock) ->
            new Limit("Speed-up over stock", stock.median() / ours.median(), bound, false));
  }

  /** Empty unless both Spillway and stock Paimon ran. */
  public static List<Limit> fileSize(List<Measurement> rows) {
    return fileSize(rows, "Bytes written", Measurement::bytesWritten);
  }

  public static List<Limit> fileSize(
      List<Measurement> rows, String what, ToDoubleFunction<Measurement> size) {
    return compare(
        rows,
        (ours, stock) ->
            atMost(
                what + " over stock's",
                size.applyAsDouble(ours) / size.applyAsDouble(stock),
                LARGEST_FILES));
  }

  boolean met() {
    return lowerIsBetter ? ratio <= bound : ratio >= bound;
  }

  private static List<Limit> compare(
      List<Measurement> rows, BiFunction<Measurement, Measurement, Limit> limit) {
    return Measurement.fastest(rows, Role.SPILLWAY)
        .flatMap(ours -> Measurement.fastest(rows, Role.STOCK).map(its -> limit.apply(ours, its)))
        .stream()
        .toList();
  }
}
