package dev.spillway.tests.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.view.RefreshPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code docs/options.md} has a row for each option that the code knows, and for no other. */
class OptionsPageTest {
  private static final String HEADER = "| Name | Default | Meaning |";

  @Test
  void everyNameHasItsDefaultAndMeaning() throws IOException {
    Stream<String> options =
        Stream.of(
                Settings.ALL,
                WriteOptions.ALL,
                ChangeOptions.ALL,
                List.<Option<?>>of(RefreshPolicy.PROPERTY))
            .flatMap(List::stream)
            .map(OptionsPageTest::row);
    Stream<String> aliases =
        ChangeOptions.ALIASES.entrySet().stream()
            .map(
                alias ->
                    "| `%s` | | The same as `%s`. |"
                        .formatted(alias.getKey(), alias.getValue().name()));

    assertThat(rowsOfThePage())
        .containsExactlyInAnyOrderElementsOf(Stream.concat(options, aliases).toList());
  }

  private static String row(Option<?> option) {
    String byDefault = option.byDefault() == null ? " " : " `" + option.byDefault() + "` ";
    return "| `%s` |%s| %s |".formatted(option.name(), byDefault, option.meaning());
  }

  private static List<String> rowsOfThePage() throws IOException {
    return Stream.of(Files.readString(Path.of("..", "docs", "options.md")).split("\\R\\R"))
        .filter(block -> block.startsWith(HEADER))
        .flatMap(table -> table.lines().skip(2))
        .toList();
  }
}
