//! The projects in Java and Kotlin. Debian's libraries stand for the user's downloads.

use std::path::Path;

use super::{
    Row, fix_commits_the_edit_with_a_test, reproduction_proves_the_regression,
    suite_blocks_the_regression,
};
use crate::install::Registry;
use crate::world::{World, has, text, tool};

const LIBRARIES: &str = "/usr/share/maven-repo";
const CODE: (&str, &str) = (
    "src/main/java/Calc.java",
    "public class Calc {\n  public static int twice(int n) {\n    return n * 2;\n  }\n\n  \
     public static int same(int n) {\n    return n;\n  }\n}\n",
);
const SCRIPT: &str = r#"class NAME {
  public static void main(String[] arguments) {
    if (Calc.CALL != WANTED) throw new AssertionError("wrong number");
  }
}
"#;

pub const MAVEN: Row = Row {
    ecosystem: "Java",
    programs: &["javac", "mvn"],
    code: CODE,
    other_files: &[(".gitignore", "/target\n")],
    test: (
        "src/test/java/NAMETest.java",
        r#"public class NAMETest {
  @org.junit.Test
  public void NAME() {
    org.junit.Assert.assertEquals("wrong number", WANTED, Calc.CALL);
  }
}
"#,
    ),
    run_test: "mvn -B -q test -Dtest=NAMETest",
    script: Some(["NAME.java", SCRIPT, "java -cp target/classes NAME.java"]),
    equip: equip_for_maven,
    build: "javac -d target/classes src/main/java/Calc.java",
    steps: &[suite_blocks_the_regression, fix_commits_the_edit_with_a_test],
    ..Row::USUAL
};

pub const GRADLE: Row = Row {
    programs: &["javac"],
    other_files: &[(".gitignore", "/build\n/.gradle\n"), ("settings.gradle", "")],
    script: Some(["NAME.java", SCRIPT, "java -cp build/classes/java/main NAME.java"]),
    equip: equip_for_gradle,
    build: "GRADLE_USER_HOME=~/.gradle gradle --no-daemon download testClasses",
    steps: &[suite_blocks_the_regression, reproduction_proves_the_regression],
    ..MAVEN
};

/// No build tool's plugin for Kotlin can be installed from Debian or conda-forge.
pub const KOTLIN: Row = Row {
    ecosystem: "Java",
    programs: &["java"],
    code: ("Calc.kt", "fun twice(n: Int) = n * 2\n\nfun same(n: Int): Int {\n    return n\n}\n"),
    script: Some([
        "Repro.kt",
        "fun main() = check(CALL == WANTED) { \"wrong number\" }\n",
        "kotlinc Calc.kt Repro.kt -include-runtime -d repro.jar && java -jar repro.jar",
    ]),
    equip: |world| put_on_path(world, "libexec/kotlin/bin"),
    steps: &[reproduction_proves_the_regression],
    ..Row::USUAL
};

fn put_on_path(world: &mut World, folder: &str) -> bool {
    let Some(folder) = tool("toolchains", folder) else { return false };
    world.set("PATH", format!("{}:/usr/bin:/bin", folder.display()));
    true
}

fn equip_for_maven(world: &mut World) -> bool {
    let plugins = Path::new(LIBRARIES).join("org/apache/maven/plugins");
    let names = ["maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"];
    if !names.iter().all(|name| has(name, plugins.join(name).is_dir())) {
        return false;
    }
    let plugins = names.map(|name| {
        let version = world.sh(&format!("ls {}/{name} | sort -V | tail -n 1", plugins.display()));
        format!("<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>")
    });
    let project = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>\
         <artifactId>calc</artifactId><version>1</version>\
         <properties><maven.compiler.release>11</maven.compiler.release></properties>\
         <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>\
         <version>4.x</version><scope>test</scope></dependency></dependencies>\
         <build><plugins>{}</plugins></build></project>\n",
        plugins.concat()
    );
    let settings = format!(
        "<settings><localRepository>{LIBRARIES}</localRepository>\
         <servers><server><id>own</id><password>canary</password></server></servers></settings>"
    );
    world.write("pom.xml", project).write(world.outside("home/.m2/settings.xml"), settings);
    true
}

fn equip_for_gradle(world: &mut World) -> bool {
    let registry = Registry::start(world);
    world.sh(&format!("ln -s {LIBRARIES} {}/maven", registry.folder.display()));
    let script = format!(
        "plugins {{ id 'java' }}\n\
         repositories {{ maven {{ url = '{}/maven'; allowInsecureProtocol = true }} }}\n\
         dependencies {{ testImplementation 'junit:junit:4.x' }}\n\
         tasks.register('download') {{ doLast {{ configurations.testRuntimeClasspath.resolve() }} }}\n",
        registry.address
    );
    world.write("build.gradle", script);
    has("JUnit", Path::new(LIBRARIES).join("junit").is_dir()) && put_on_path(world, "bin")
}

#[test]
#[ignore = "slow"]
fn downloads_are_lent_without_passwords_or_the_projects_own_archive() {
    if !MAVEN.is_installed() {
        return;
    }
    let world = MAVEN.world(&[]);
    let settings = world.read(world.outside("home/.m2/settings.xml"));
    for (path, text) in [
        (".m2/settings.xml", settings.replace(LIBRARIES, "${user.home}/store").as_str()),
        ("store/example/calc/1/calc-1.jar", "canary"),
        ("store/example/other/1/other-1.jar", "library"),
        (".gradle/gradle.properties", "password=canary"),
    ] {
        world.write(world.outside("home").join(path), text);
    }
    world.write("settings.gradle", "").commit("Add Gradle");
    let command = format!(
        "grep -qR library ~/.m2 && ! grep -sR canary ~/.m2 ~/.gradle {} && grep -q 'n . 2' {}",
        world.outside("home").display(),
        CODE.0
    );
    let ran = world
        .gainsay(&format!("check --format json --test-command {}", shell_words::quote(&command)));
    // Only the base has that text, so it is a regression only if all else holds there.
    assert_eq!(ran.standings(), ["F1 P1 proven"], "{}", ran.stdout);
    assert!(text(&ran.finding()["title"]).ends_with("fails with the change"), "{}", ran.stdout);
}
