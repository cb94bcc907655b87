package dev.spillway.arrow.options;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A setting or an option. Its name, and a value that is a word, match in any letter case and with
 * spaces around them.
 *
 * @param byDefault the text that applies when none is given, or null if nothing does
 * @param accepts what a valid value looks like, for errors
 * @param parser throws an {@link IllegalArgumentException} on any other value
 */
public record Option<T>(
    String name,
    @Nullable String byDefault,
    String meaning,
    String accepts,
    Function<String, T> parser) {
  public static Option<Boolean> flag(String name, boolean byDefault, String meaning) {
    return new Option<>(
        name,
        Boolean.toString(byDefault),
        meaning,
        "true or false",
        text -> Boolean.parseBoolean(oneOf(text, "true", "false")));
  }

  /** One of these words, spelled as they are here. The first is the default. */
  public static Option<String> choice(String name, String meaning, String... words) {
    return new Option<>(
        name, words[0], meaning, String.join(" or ", words), text -> oneOf(text, words));
  }

  /** The form in which names and words are compared. */
  public static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  public boolean isNamed(String key) {
    return name.equalsIgnoreCase(key.strip());
  }

  /**
   * The value among these entries, or else the default.
   *
   * @param error makes the exception for a message about a bad or contradictory value
   */
  public Optional<T> in(Map<String, String> entries, Function<String, RuntimeException> error) {
    List<T> given =
        entries.entrySet().stream()
            .filter(entry -> isNamed(entry.getKey()))
            .map(entry -> parse(entry.getValue(), error))
            .distinct()
            .toList();
    if (given.size() > 1) {
      List<String> values =
          given.stream().map(Object::toString).sorted(Comparator.reverseOrder()).toList();
      throw error.apply(
          "'%s' is both %s, under different spellings. Unset one."
              .formatted(name, String.join(" and ", values)));
    }
    return given.stream().findFirst().or(() -> Optional.ofNullable(byDefault).map(parser));
  }

  private T parse(String text, Function<String, RuntimeException> error) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException e) {
      throw error.apply("'%s' is '%s', but accepts only %s.".formatted(name, text, accepts));
    }
  }

  private static String oneOf(String text, String... words) {
    return Arrays.stream(words)
        .filter(text::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(text));
  }
}
