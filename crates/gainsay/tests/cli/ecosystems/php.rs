//! The project in PHP, and its packages.

use serde_json::json;

use super::Row;
use crate::install::{RELEASES, Registry, ZIP, only_the_breaking_release_blocks};
use crate::world::World;

const TEST: &str = r#"<?php
final class NAMETest extends PHPUnit\Framework\TestCase
{
    public function test_NAME(): void
    {
        $this->assertSame(WANTED, Calc::CALL, 'wrong number');
    }
}
"#;
const SETTINGS: (&str, &str) = (
    "phpunit.xml.dist",
    "<phpunit bootstrap=\"vendor/autoload.php\"><testsuites><testsuite name=\"all\">\
     <directory>tests</directory></testsuite></testsuites></phpunit>\n",
);

pub const PHPUNIT: Row = Row {
    ecosystem: "PHP",
    programs: &["php", "composer", "phpunit"],
    code: (
        "src/Calc.php",
        "<?php\ndeclare(strict_types=1);\n\nclass Calc\n{\n    static function twice($n)\n    {\n        \
         return $n * 2;\n    }\n\n    static function same($n)\n    {\n        return $n;\n    }\n}\n",
    ),
    other_files: &[
        SETTINGS,
        (".gitignore", "/vendor\n"),
        ("composer.json", r#"{"autoload": {"classmap": ["src"]}}"#),
    ],
    test: ("tests/NAMETest.php", TEST),
    run_test: "phpunit tests/NAMETest.php",
    script: Some([
        "NAME.php",
        "<?php\nrequire 'vendor/autoload.php';\nif (Calc::CALL !== WANTED) throw new Error('wrong number');\n",
        "php -d display_errors=1 NAME.php",
    ]),
    // The checkout's list of classes then names a file that no commit has.
    build: "mv src/Calc.php src/Old.php && composer -n dump-autoload && rm src/Old.php",
    ..Row::USUAL
};

#[test]
#[ignore = "slow"]
fn composer_installs_each_sides_lock_file_and_a_borrowed_one_is_checked() {
    if !PHPUNIT.is_installed() {
        return;
    }
    let world = World::new();
    let registry = Registry::start(&world);
    let releases = RELEASES.map(|(version, answer)| {
        let (archive, code) = (format!("dep-{version}.zip"), format!("<?php const ANSWER = {answer};"));
        registry.publish(&world, &archive, ZIP, &[("dep.php", &code)]);
        let dist = json!({"type": "zip", "url": format!("{}/{archive}", registry.address)});
        json!({"name": "a/dep", "version": version, "dist": dist, "autoload": {"files": ["dep.php"]}})
    });
    let test = TEST.replace("Calc::CALL", "ANSWER").replace("WANTED", "42").replace("NAME", "Dep");
    world.write(SETTINGS.0, SETTINGS.1).write("tests/DepTest.php", test);
    only_the_breaking_release_blocks(&world, "", |version| {
        let manifest = json!({
            "require": {"a/dep": version},
            "repositories": [{"type": "package", "package": releases}, {"packagist.org": false}],
            "config": {"secure-http": false},
        });
        world.write("composer.json", manifest.to_string());
        world.sh("composer -n update --no-install --no-audit");
    });

    world.sh("git switch -qd HEAD~ && echo /vendor >>.git/info/exclude && composer -n install");
    let ran = world.gainsay("check main").exits(3);
    assert!(ran.stdout.contains("a/dep") && ran.stdout.contains("--install"), "{}", ran.stdout);
}
