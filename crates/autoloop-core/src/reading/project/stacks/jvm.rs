//! Maven and Gradle.

use super::recipe::Recipe;
use super::stack::{Stack, TestRunner};
use crate::reading::files::Folder;
use crate::reading::project::step::Kind;

pub(super) const MAVEN: Stack = Stack {
    dependency_lists: "pom.xml",
    dependency_pattern: r"(?s)<dependency>.*?<artifactId>([^<]+)",
    caches: "~/.m2/repository/ ~/.m2/wrapper/ $MAVEN_USER_HOME/wrapper/",
    runners: &[
        TestRunner::reporting("mvn", "surefire-reports/*.xml"),
        TestRunner::reporting("mvn", "failsafe-reports/*.xml"),
    ],
    recipe: |folder| {
        let maven = program(folder, "mvnw", "mvn");
        let has = |plugin| folder.read("pom.xml").is_some_and(|pom| pom.contains(plugin));
        // Integration tests run in a later phase.
        let phase = if has("maven-failsafe-plugin") { "verify" } else { "test" };
        Ok(Recipe::testing(format!("{maven} -B {phase}"))
            .yielding()
            .with_if(has("maven-checkstyle-plugin"), Kind::Lint, format!("{maven} -B checkstyle:check"))
            .with_if(has("spotless"), Kind::Format, format!("{maven} -B spotless:check"))
            .with_if(has("spotless"), Kind::Fix, format!("{maven} -B spotless:apply")))
    },
    registries: "repo.maven.apache.org repo1.maven.org",
    ..Stack::of("pom.xml", "mvn")
};

pub(super) const GRADLE: Stack = Stack {
    dependency_lists: "build.gradle build.gradle.kts libs.versions.toml",
    dependency_keys: "libraries",
    dependency_pattern: r#"['"]([\w.-]+\.[\w.-]+:[\w.-]+)[:'"]"#,
    // Its list of daemons is not shared, or a build would be handed to one of the user's, outside the sandbox.
    caches: "$GRADLE_USER_HOME/caches/ $GRADLE_USER_HOME/wrapper/ \
        $GRADLE_USER_HOME/native/ $GRADLE_USER_HOME/.tmp/ $GRADLE_USER_HOME/notifications/ $GRADLE_USER_HOME/workers/",
    runners: &[TestRunner::reporting("gradle", "test-results/*/TEST-*.xml")],
    recipe: |folder| {
        let gradle = program(folder, "gradlew", "gradle") + " --no-daemon";
        Ok(Recipe::testing(format!("{gradle} test")).yielding().with(Kind::Lint, format!("{gradle} check -x test")))
    },
    registries: "repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org",
    ..Stack::of("build.gradle build.gradle.kts settings.gradle settings.gradle.kts", "gradle")
};

/// The project's wrapper, if it has one.
fn program(folder: &Folder<'_>, wrapper: &str, plain: &str) -> String {
    if folder.has(wrapper) { format!(".{}{wrapper}", std::path::MAIN_SEPARATOR) } else { plain.to_owned() }
}
