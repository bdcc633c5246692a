package dev.heddle.examples;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.heddle.server.TrustedProxies;
import dev.heddle.server.http.ForwardedHeaders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds modules and packages to docs/architecture.md. The lint profile runs it. */
class ArchitectureCheck {
  private static final String NATIVE = "dev.heddle.engine..";
  private static final String CORE = "dev.heddle.coroutine..";
  private static final String SERVER = "dev.heddle.server..";
  private static final String INTERNAL = "dev.heddle..internal..";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.heddle");

  @Test
  void eachModuleUsesOnlyTheOneBelowAndItsOwnLibraries() {
    usesOnly(NATIVE, "jnr..", "com.kenai.jffi..");
    usesOnly(CORE, NATIVE, "org.slf4j..");
    usesOnly(
        SERVER,
        CORE,
        "org.slf4j..",
        "io.netty..",
        "com.fasterxml.jackson..",
        "io.micrometer..",
        "io.prometheus..",
        "org.bouncycastle..");
  }

  @Test
  void theCoreKnowsNoSockets() {
    noClasses()
        .that()
        .resideInAPackage(CORE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.net..", "javax.net..")
        .check(CLASSES);
  }

  @Test
  void theApiShowsNoInternalOrJnrType() {
    assertThat(apiShowing(INTERNAL, "jnr..", "com.kenai..", "org.bouncycastle..")).isEmpty();
  }

  @Test
  void onlyTheCodecPackageShowsNettyTypes() {
    assertThat(apiShowing("io.netty.."))
        .isNotEmpty()
        .allMatch(place -> place.startsWith("dev.heddle.server.codec."));
  }

  /** An internal package implements public ones, so it uses them and they use it. */
  @Test
  void publicPackagesHaveNoCycles() {
    slices()
        .matching("dev.heddle.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(resideInAPackage(INTERNAL), alwaysTrue())
        // The one way back from http to server: middleware and listeners share this value.
        .ignoreDependency(ForwardedHeaders.class, TrustedProxies.class)
        // The entry point of the examples names them all.
        .ignoreDependency(belongToAnyOf(Main.class), alwaysTrue())
        .check(CLASSES);
  }

  @Test
  void internalPackagesHaveNoCycles() {
    slices().matching("dev.heddle.(**).internal").should().beFreeOfCycles().check(CLASSES);
  }

  /** Reads sources, since the other programs are not on this class path. */
  @ParameterizedTest
  @ValueSource(strings = {"examples", "loadtest", "peers", "skeleton"})
  void programsUseOnlyThePublicApi(String program) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("..", program, "src/main/java"))) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(Files.readAllLines(file))
                      .filteredOn(line -> line.matches(".*dev\\.heddle\\.[a-z.]+\\.internal\\..*"))
                      .isEmpty());
    }
  }

  private static void usesOnly(String module, String... others) {
    classes()
        .that()
        .resideInAPackage(module)
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(module, "java..", "javax..", "jdk..", "com.sun..", "org.jspecify..")
                .or(resideInAnyPackage(others)))
        .check(CLASSES);
  }

  /** Names the public types and members whose signatures mention one of these packages. */
  private static List<String> apiShowing(String... packages) {
    List<String> places = new ArrayList<>();
    for (JavaClass type : CLASSES.that(resideInAnyPackage(CORE, SERVER))) {
      if (resideInAPackage(INTERNAL).test(type) || !isReachable(type)) {
        continue;
      }
      List<JavaType> header = new ArrayList<>(type.getInterfaces());
      header.addAll(type.getTypeParameters());
      type.getSuperclass().ifPresent(header::add);
      if (mentions(header.stream().flatMap(t -> t.getAllInvolvedRawTypes().stream()), packages)) {
        places.add(type.getName());
      }
      for (JavaMember member : type.getAllMembers()) {
        if (isVisible(member) && mentions(signature(member), packages)) {
          places.add(type.getName() + " through " + member.getFullName());
        }
      }
    }
    return places;
  }

  private static Stream<JavaClass> signature(JavaMember member) {
    return Stream.concat(
        member.getAllInvolvedRawTypes().stream(),
        member instanceof JavaCodeUnit code ? code.getExceptionTypes().stream() : Stream.empty());
  }

  private static boolean mentions(Stream<JavaClass> types, String... packages) {
    return types.anyMatch(resideInAnyPackage(packages));
  }

  private static boolean isReachable(JavaClass type) {
    return isVisible(type)
        && type.getEnclosingClass().map(ArchitectureCheck::isReachable).orElse(true);
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }
}
