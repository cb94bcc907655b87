package dev.spillway.bench.scan;

import dev.spillway.bench.data.Input;

/** A query with few result rows, in which {@code $t} is an append table of the input. */
public record Query(String description, Input input, String sql) {
  static final Input FLAT = Input.flat(4_000_000, 64);

  public static final Query ALL =
      new Query(
          "One aggregate of every column",
          FLAT,
          """
          SELECT sum(id), sum(p), sum(customer), sum(quantity), sum(price), sum(discount), sum(weight), max(day),
            max(created), count_if(status = 'open'), count_if(mode = 'air'), sum(bit_length(note))
          FROM $t""");

  public static final Query NEEDLE =
      new Query(
          "`SELECT *` by a value that one row in 200,000 has",
          FLAT,
          "SELECT * FROM $t WHERE customer = 12345");
}
