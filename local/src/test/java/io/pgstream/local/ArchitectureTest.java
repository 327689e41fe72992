package io.pgstream.local;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.pgstream");

  @Test
  void udfsKnowNoSocketNoFileAndNoJob() {
    noClasses()
        .that()
        .resideInAPackage("io.pgstream.udfs..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.pgstream.job..",
            "java.net..",
            "java.sql..",
            "java.nio.file..",
            "org.postgresql..",
            "org.apache.kafka..")
        .check(CLASSES);
  }

  @Test
  void nothingKnowsLocal() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.pgstream.local..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.pgstream.local..")
        .check(CLASSES);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("io.pgstream.(*).(*)..").should().beFreeOfCycles().check(CLASSES);
  }
}
