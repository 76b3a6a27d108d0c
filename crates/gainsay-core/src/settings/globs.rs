//! Patterns of paths, as in `.gitignore`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::error::{Error, Result};
use crate::base::typed_path::with_slashes;

/// The patterns that a person typed.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    exact_globs(&tidied(patterns)?)
}

/// Typed patterns in the form that [`exact_globs`] takes. A blank one matches nothing.
pub fn tidied(patterns: &[String]) -> Result<Vec<String>> {
    let tidy = |pattern: &str| {
        let slashed = with_slashes(pattern).map_err(Error::input)?;
        Ok(if matches!(&*slashed, "." | "./") { "**".to_owned() } else { slashed })
    };
    let trimmed = patterns.iter().map(|pattern| pattern.trim());
    trimmed.filter(|pattern| !pattern.is_empty()).map(tidy).collect()
}

/// Patterns as in `.gitignore`: one with no slash matches at any depth, and a folder its contents.
pub fn exact_globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    // Braces within braces are expanded by recursion.
    const MAX_BYTES: usize = 1000;
    for pattern in patterns {
        if pattern.len() > MAX_BYTES {
            return Err(Error::input(format!(
                "`{pattern:.40}…` is past the limit of {MAX_BYTES} bytes for a pattern"
            )));
        }
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
        for within in ["", "/**"] {
            let glob = GlobBuilder::new(&format!("{anywhere}{trimmed}{within}"))
                .literal_separator(true)
                .build();
            set.add(glob.map_err(|error| Error::input(format!("`{pattern}`: {}", error.kind())))?);
        }
    }
    set.build().map_err(Error::input)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn patterns_match_as_in_gitignore() {
        let set = globs(&["*.snap", "vendor/", "./docs/*.md", "gen/**"].map(String::from)).unwrap();
        for path in ["a/b.snap", "a/vendor/b/c.go", "docs/a.md", "gen/a/b"] {
            assert!(set.is_match(path), "{path}");
        }
        for path in ["docs/a/b.md", "a/docs/a.md", "vendored.go"] {
            assert!(!set.is_match(path), "{path}");
        }
    }

    #[test]
    fn pattern_is_read_as_people_type_it_or_refused() {
        for (pattern, matches) in [
            (r"src\billing", true),
            (r".\src\*\*.py", true),
            (" src/ ", true),
            (".", true),
            ("", false),
            (r"src\other", false),
        ] {
            let set = globs(&[pattern.to_owned()]).unwrap();
            assert_eq!(set.is_match("src/billing/tax.py"), matches, "{pattern}");
        }
        let refusal = |file: &[u8]| Settings::parse(file, "x").unwrap_err().to_string();
        assert!(refusal(b"exclude = ['vendor', '!vendor/ours']").contains("cannot be negated"));
        assert!(refusal(br#"exclude = ["src\billing"]"#).contains("control character"));
        assert!(refusal(b"exclude = ['caf\xe9']").contains("not UTF-8"));
    }
}
