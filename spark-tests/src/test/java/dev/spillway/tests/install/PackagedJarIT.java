package dev.spillway.tests.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.cluster.Submission;
import java.io.IOException;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

class PackagedJarIT {
  @Test
  void holdsTheThreeModulesAndNothingElse() throws IOException {
    try (var jar = new JarFile(Submission.spillwayJar().toFile())) {
      List<String> roots =
          jar.stream()
              .filter(entry -> !entry.isDirectory())
              .map(JarEntry::getName)
              .filter(name -> !name.matches("META-INF/(MANIFEST.MF|maven/dev.spillway/.*)"))
              .map(name -> name.replaceFirst("^(dev/spillway/\\w+)/.*", "$1"))
              .distinct()
              .toList();

      assertThat(roots)
          .containsExactlyInAnyOrder(
              "dev/spillway/CommitConflictException.class",
              "dev/spillway/SpillwayException.class",
              "dev/spillway/package-info.class",
              "dev/spillway/arrow",
              "dev/spillway/changelog",
              "dev/spillway/spark");
    }
  }
}
