//! Each format, held against what reads it: Chromium, a Markdown parser, or a schema.

mod hostile;
mod marks;
mod page;
mod schemas;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::shop;
use crate::world::{World, has_program, tool, with};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// One finding that blocks, one that does not, and one that fell.
fn reviewed(fields: Value) -> World {
    let world = shop::world();
    let findings = [
        fields,
        json!({
            "title": "The cart is overcharged", "severity": "P3", "kind": "design",
            "file": "cart.py", "line": 5, "quote": "return total", "caused_by": shop::citation(),
        }),
        json!({"title": "Tax is lost", "quote": "tax()", "severity": "P2"}),
    ];
    world.script("review", shop::review(findings.map(|it| with(shop::finding(), it))));
    world.script("examine", shop::agreement());
    world
}

impl World {
    /// Opens the latest run's page in Chromium, and goes through these checks of `browser.py`.
    #[track_caller]
    pub fn browse(&self, checks: &str) {
        self.gainsay("show --html-out ../page.html").exits(0);
        self.browse_file(checks);
    }

    #[track_caller]
    fn browse_file(&self, checks: &str) {
        let (Some(tools), true) = (tool("reports", ""), has_program("chromium")) else {
            return;
        };
        let script = Path::new(ROOT).join("crates/gainsay/tests/cli/formats/browser.py");
        let axe = tools.join("node/node_modules/axe-core/axe.min.js");
        let words = [tools.join("python/bin/python"), script, axe, self.outside("page.html")];
        println!("{}", self.sh(&format!("{} {checks}", quoted(&words))));
    }

    /// What a schema has against these files, if anything. Without the checker, it is `None`.
    fn faults(&self, schema: &Path, files: &str) -> Option<String> {
        let checker = tool("reports", "python/bin/check-jsonschema")?;
        // A pattern in SARIF's schema is older than JavaScript's Unicode mode.
        let flags = "--regex-variant=nonunicode".into();
        let command = quoted(&[checker, flags, "--schemafile".into(), schema.into()]);
        Some(self.sh(&format!("out=$({command} {files} 2>&1) || echo \"refused: $out\"")))
    }

    /// Checks files against one of the committed schemas.
    #[track_caller]
    pub fn validates(&self, schema: &str, files: &str) {
        assert_eq!(self.faults(&committed(schema), files).unwrap_or_default(), "");
    }

    #[track_caller]
    fn validates_as_sarif(&self, files: &str) {
        let faults = tool("reports", "sarif.json").and_then(|it| self.faults(&it, files));
        assert_eq!(faults.unwrap_or_default(), "");
    }
}

fn committed(schema: &str) -> PathBuf {
    Path::new(ROOT).join(format!("schemas/{schema}.json"))
}

fn quoted(paths: &[PathBuf]) -> String {
    shell_words::join(paths.iter().map(|path| path.to_str().unwrap()))
}
