package dev.spillway.tests.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Seeded SQL expressions over {@code id}, of random nested types and full of edge values. */
public final class RandomColumns {
  private static final List<String> PRIMITIVES =
      List.of(
          "# % 2 = 0",
          "tinyint(# % 128)",
          "smallint(# % 32768)",
          "int(# % 2147483648)",
          "# % 5",
          "#",
          "float(elt(int(pmod(#, 4)) + 1, 'NaN', '-0.0', '0.0', string(# / 7)))",
          "double(elt(int(pmod(#, 4)) + 1, 'NaN', '-0.0', '-Infinity', string(# / 7)))",
          "CAST(# % 1000000000 / 1000 AS DECIMAL(9,2))",
          "CAST(# % 100000000000000 AS DECIMAL(18,4))",
          "CAST(# AS DECIMAL(38,2))",
          "CAST(# % 2 AS DECIMAL(20,0))",
          "repeat('é-', int(pmod(#, 4)))",
          "concat('value-', # % 3000)",
          "substr(sha2(string(#), 512), 1, int(pmod(#, 100)))",
          "unhex(hex(# % 1000))",
          "date_from_unix_date(int(# % 700000))",
          "timestamp_micros(# % 60000000000000000)",
          "CAST(timestamp_micros(# % 60000000000000000) AS TIMESTAMP_NTZ)");

  private final Random random;

  public RandomColumns(long seed) {
    this.random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  /** Each primitive type once, then nested columns. */
  public List<String> columns(int nested) {
    List<String> expressions = new ArrayList<>();
    PRIMITIVES.forEach(
        primitive -> expressions.add(sometimesNull(primitive.replace("#", hash("id")), "id")));
    IntStream.range(0, nested).forEach(i -> expressions.add(nested("id", 3)));
    return IntStream.range(0, expressions.size())
        .mapToObj(i -> expressions.get(i) + " AS c" + i)
        .toList();
  }

  public <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String any(String seed, int depth) {
    return depth == 0 || random.nextBoolean()
        ? sometimesNull(pick(PRIMITIVES).replace("#", hash(seed)), seed)
        : nested(seed, depth);
  }

  private String nested(String seed, int depth) {
    String item = "i" + depth;
    String items = "slice(array(1, 2, 3), 1, int(pmod(" + hash(seed) + ", 4)))";
    String element = any(seed + ", " + item, depth - 1);
    return sometimesNull(
        switch (random.nextInt(3)) {
          case 0 -> "transform(%s, %s -> %s)".formatted(items, item, element);
          case 1 ->
              "map_from_entries(transform(%s, %s -> struct(string(%s), %s)))"
                  .formatted(items, item, item, element);
          default ->
              "named_struct('a', %s, 'b', %s)"
                  .formatted(any(seed, depth - 1), any(seed, depth - 1));
        },
        seed);
  }

  private String sometimesNull(String value, String seed) {
    return random.nextInt(4) == 0
        ? value
        : "if(pmod(%s, 5) = 0, NULL, %s)".formatted(hash(seed), value);
  }

  private String hash(String seed) {
    return "xxhash64(" + seed + ", " + random.nextInt(1000) + ")";
  }
}
