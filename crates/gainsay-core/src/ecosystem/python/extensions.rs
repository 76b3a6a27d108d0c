//! A project's own compiled modules. The checkout's are never borrowed: each side builds its own.

use std::io;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::files;
use crate::base::text::pattern;
use crate::ecosystem::tooling::ReadFile;
use crate::sandbox::Host;

const PROGRAM: &str = "gainsay-build-extensions";

static IN_PYPROJECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx) ^build-backend\ *=\ *["'](maturin|mesonpy|scikit_build_core)
        | ^(\[\[tool\.setuptools\.)?ext-modules | ^\[tool\.poetry\.build\]"#,
    )
});

/// The command that builds the modules of the project in a folder, if it has any.
pub fn build(read: ReadFile) -> Option<&'static str> {
    let has_any = read("setup.py").is_some_and(|text| text.contains("ext_modules"))
        || read("pyproject.toml").is_some_and(|text| IN_PYPROJECT.is_match(&text));
    has_any.then_some(PROGRAM)
}

pub fn provide_builder(host: &Host) -> io::Result<()> {
    files::create(&host.tools.join("bin").join(PROGRAM), include_str!("build_extensions.py"), 0o755)
}
