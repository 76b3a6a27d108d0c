//! PHPUnit, and Pest, which is built on it. Their results are read from JUnit XML.

use super::dependencies::MANIFEST;
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::tooling::{Runner, Selection};

pub const RUNNER: Runner = Runner::of_junit(narrow);

const SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];
const REPORT: &str = ".phpunit.junit.xml";

pub fn suites(root: SourceFolder) -> Vec<Suite> {
    let manifests = [&SETTINGS[..], &[MANIFEST]].concat();
    let suites = root.outermost_projects(&manifests, suite);
    if suites.is_empty() { suite(root).into_iter().collect() } else { suites }
}

fn suite(folder: SourceFolder) -> Option<Suite> {
    let manifest = folder.text(MANIFEST).unwrap_or_default();
    let program = match () {
        () if manifest.contains("\"pestphp/pest\"") => "vendor/bin/pest",
        // At the root, `vendor/bin` is on the `PATH` before the system's own PHPUnit.
        () if manifest.contains("\"phpunit/phpunit\"") && !folder.path().is_empty() => {
            "vendor/bin/phpunit"
        }
        () => "phpunit",
    };
    let mut command = format!("{program} --log-junit {REPORT}");
    if SETTINGS.iter().all(|name| folder.text(name).is_none()) {
        let tests = folder.files().filter(|file| file.ends_with("Test.php"));
        let top = tests.filter_map(|file| Some(file.split_once('/')?.0)).next()?;
        let loader = if manifest.is_empty() { "" } else { " --bootstrap vendor/autoload.php" };
        command += &format!("{loader} {}", shell_words::quote(top));
    }
    let suite = if manifest.contains("\"autoload") {
        folder.built_suite("${GAINSAY_COMPOSER:-composer} dump-autoload --no-scripts", &command)
    } else {
        Suite::in_folder(folder.path(), &command)
    };
    Some(suite.with_junit(REPORT))
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Test(test) = selection else { return None };
    let (start, rest) = command.split_once(&format!(" --log-junit {REPORT}"))?;
    let name = test.function();
    let is_method = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_method.then(|| format!("{start} --log-junit {REPORT} --filter '::{name}\\b'{rest}"))
}
