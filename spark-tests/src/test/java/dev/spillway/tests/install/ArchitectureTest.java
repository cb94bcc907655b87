package dev.spillway.tests.install;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.spillway.SpillwayException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the layout that {@code docs/architecture.md} describes. */
class ArchitectureTest {
  private static final String WRITER = "dev.spillway.arrow";
  private static final String READER = "dev.spillway.changelog";
  private static final String SPARK = "dev.spillway.spark";

  /** The part of the writer's module that the change reader may use too. */
  private static final String SHARED =
      ". options task bytes column parquet.format parquet.read parquet.write record sort merge scan spill buffer";

  /** A package may use only those before it. A dot is the module's own package. */
  private static final Map<String, String> ORDER =
      Map.of(
          WRITER, SHARED + " support route shuffle assign file compact write",
          READER, ". split history schema plan stream index cache diff",
          SPARK,
              "shim paimon settings task vector job compact commit write write.exec input sink write.rowlevel write.plan scan changes changes.plan view view.delta view.plan support .");

  /** What Spark 4.1 moves or changes, and Scala 2.12 lacks. */
  private static final String VERSIONED =
      "scala\\.jdk\\..*|org\\.apache\\.spark\\.sql\\..*\\.(CheckpointFileManager.*|OffsetSeqMetadata|IncrementalExecution|MergeRows\\$Keep)";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages(WRITER, READER, SPARK);

  @ParameterizedTest
  @ValueSource(strings = {WRITER, READER, SPARK})
  void aPackageUsesOnlyThoseBeforeIt(String module) {
    List<String> order = packages(module, ORDER.get(module));
    classes()
        .that()
        .resideInAPackage(module + "..")
        .should()
        .resideInAnyPackage(order.toArray(String[]::new))
        .check(PRODUCT);
    for (int i = 0; i + 1 < order.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage(order.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(order.subList(i + 1, order.size()).toArray(String[]::new))
          .check(PRODUCT);
    }
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.spillway.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theWriterAndTheReaderKnowNothingOfSpark() {
    noClasses()
        .that()
        .resideInAnyPackage(WRITER + "..", READER + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.spark..", "org.apache.paimon.spark..", "scala..", SPARK + "..")
        .check(PRODUCT);
  }

  @Test
  void theReaderUsesOnlyTheSharedPartOfTheWriter() {
    noClasses()
        .that()
        .resideInAPackage(WRITER + "..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(READER + "..")
        .check(PRODUCT);
    noClasses()
        .that()
        .resideInAPackage(READER + "..")
        .should()
        .dependOnClassesThat(
            resideInAPackage(WRITER + "..")
                .and(resideOutsideOfPackages(packages(WRITER, SHARED).toArray(String[]::new))))
        .check(PRODUCT);
  }

  @Test
  void onlyColumnsKnowAnAddress() {
    noClasses()
        .that()
        .resideOutsideOfPackage(WRITER + ".column")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(MemoryUtil|Unsafe|ArrowBuf)")
        .check(PRODUCT);
    noClasses()
        .should()
        .callMethodWhere(target(owner(name("org.apache.spark.unsafe.Platform"))))
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackage(WRITER + ".column")
        .and()
        .haveNameNotMatching(".*\\.vector\\.ColumnView.*")
        .should()
        .callMethodWhere(
            target(nameMatching("(?i).*address.*"))
                .and(target(owner(resideInAPackage(WRITER + ".column")))))
        .check(PRODUCT);
  }

  @Test
  void onlyTheShimKnowsWhatDiffersBetweenVersions() {
    noClasses()
        .that()
        .resideOutsideOfPackage(SPARK + ".shim")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(VERSIONED)
        .orShould()
        .callMethodWhere(
            target(name("copy"))
                .and(target(owner(assignableTo(TreeNode.class).or(assignableTo(TableSpec.class))))))
        .check(PRODUCT);
  }

  @Test
  void thePublicClassesStay() {
    assertThat(
            PRODUCT.stream()
                .filter(
                    type ->
                        type.getPackageName().equals(SPARK)
                            && type.getModifiers().contains(JavaModifier.PUBLIC))
                .map(JavaClass::getSimpleName))
        .containsExactlyInAnyOrder(
            "SpillwayExtensions", "SpillwayCatalog", "SpillwayGenericCatalog");
    // Users meet these by name: in a catch, in their log settings and in EXPLAIN.
    assertThat(
            PRODUCT.stream()
                .filter(type -> type.isAssignableTo(SpillwayException.class))
                .map(JavaClass::getName))
        .contains(READER + ".ChangeReadException");
    assertThat(PRODUCT.stream().map(JavaClass::getName)).contains(SPARK + ".write.StockWrite");
    assertThat(PRODUCT.stream().map(JavaClass::getSimpleName))
        .contains("SpillwayWriteExec", "SpillwayRouteExec", "StockPaimonWriteExec");
  }

  private static List<String> packages(String module, String names) {
    return Stream.of(names.split(" "))
        .map(name -> name.equals(".") ? module : module + "." + name)
        .toList();
  }
}
