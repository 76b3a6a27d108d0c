//! A lock file's change, as the versions that moved.
//!
//! A line that is left out was neither a version nor a new source.

use std::collections::HashSet;
use std::fmt::Write;

use super::listing::push_row;
use crate::base::text::{Text, count};
use crate::domain::change::{Hunk, Side};
use crate::ecosystem::code::LockEntries;

/// A change of up to this size is shown with all of its lines.
const WHOLE_BYTES: usize = 8 << 10;

pub fn rows(hunks: &[Hunk], base: &Text, head: &Text) -> String {
    let (old, new) = (LockEntries::of(base), LockEntries::of(head));
    let changed = |side| hunks.iter().flat_map(move |hunk| hunk.on(side));
    let bytes = |side, text: &Text| changed(side).map(|line| text.line(line).len()).sum::<usize>();
    let (mut removed, mut added): (HashSet<_>, HashSet<_>) =
        (changed(Side::Base).collect(), changed(Side::Head).collect());
    let all = removed.len() + added.len();
    if bytes(Side::Base, base) + bytes(Side::Head, head) > WHOLE_BYTES {
        removed = old.notable(changed(Side::Base), &new);
        added = new.notable(changed(Side::Head), &old);
    }
    let left_out = all - removed.len() - added.len();
    let (removed, added) = (old.with_context(removed), new.with_context(added));

    let mut rows = String::new();
    let mut show = |is_shown, sign, line, text: &Text| {
        if is_shown {
            push_row(&mut rows, sign, line, text.line(line));
        }
    };
    let ends = [base, head].map(|text| text.line_count() + 1);
    let end = Hunk { removed: ends[0]..ends[0], added: ends[1]..ends[1] };
    let mut next = (1, 1);
    for hunk in hunks.iter().chain([&end]) {
        for (before, now) in (next.0..).zip(next.1..hunk.added.start) {
            show(removed.contains(&before) || added.contains(&now), ' ', now, head);
        }
        hunk.removed.clone().for_each(|line| show(removed.contains(&line), '-', line, base));
        hunk.added.clone().for_each(|line| show(added.contains(&line), '+', line, head));
        next = (hunk.removed.end, hunk.added.end);
    }
    if left_out > 0 {
        let _ = writeln!(
            rows,
            "@@ not shown: {} in packages whose version moved, with the hashes and details of \
             those versions, and addresses of a form that is shown above",
            count(left_out, "changed line")
        );
    }
    rows
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn shown(base: &str, head: &str) -> String {
        rows(&Hunk::between(base, head), &Text::new(base), &Text::new(head))
    }

    fn hash(name: &str, version: &str) -> String {
        crate::base::digest([name, version])
    }

    fn npm(version: &str) -> String {
        let package = |number| {
            let name = format!("p{number}x");
            format!(
                "    \"node_modules/{name}\": {{\n      \"version\": \"{version}\",\n      \
                 \"resolved\": \"https://a.example/{name}/-/{name}-{version}.tgz\",\n      \
                 \"integrity\": \"sha512-{}\"\n    }},\n",
                hash(&name, version)
            )
        };
        let steady = "    \"node_modules/steady\": {\n      \"version\": \"3.0.0\",\n      \
            \"integrity\": \"sha512-old\"\n    }\n";
        let packages: String = (0..100).map(package).collect();
        format!(
            "{{\n  \"version\": \"{version}\",\n  \"packages\": {{\n{packages}{steady}  }}\n}}\n"
        )
    }

    #[test]
    fn small_change_is_shown_whole_under_its_packages_name() {
        let lock = |version| {
            format!(
                "[[package]]\nname = \"a\"\nversion = \"1\"\n\n[[package]]\nname = \"b\"\n\
                 version = \"2\"\nsource = \"x\"\nchecksum = \"{version}\"\n"
            )
        };
        let expected = "     5 | [[package]]\n     6 | name = \"b\"\n     7 | version = \"2\"\n\
            -    9 | checksum = \"0a\"\n+    9 | checksum = \"0b\"\n";
        assert_eq!(shown(&lock("0a"), &lock("0b")), expected);
    }

    #[test]
    fn large_change_shows_versions_and_whatever_does_not_follow_from_them() {
        let head = npm("1.2.0")
            .replace("a.example/p50x/", "b.example/p50x/")
            .replace("p60x/-/p60x", "p61x/-/p61x")
            .replace("p70x-1.2.0", "p70x-1.9.0")
            .replace("sha512-old", "sha512-new");
        let rows = shown(&npm("1.1.0"), &head);
        for row in
            ["b.example/p50x", "p61x/-/p61x", "p70x-1.9.0", "steady", "+  506 | ", "sha512-new"]
        {
            assert!(rows.contains(row), "{row}\n{rows}");
        }
        assert_eq!(rows.matches("\"version\": \"1.2.0\"").count(), 101);
        assert_eq!(rows.matches("node_modules/p").count(), 100);
        assert!(!rows.contains(&hash("p9x", "1.2.0")) && !rows.contains("p9x-1.2.0"));
        assert!(rows.contains("@@ not shown: 395 changed lines"), "{rows}");
    }

    #[test]
    fn fuzzed_halves_are_listed_with_true_line_numbers() {
        let sample = "[[package]]\nname = \"a\"\nversion = \"1\"\n~a@1:\n  url: x://y\n    b\n";
        crate::base::fuzz::text(&[sample], |text| {
            let (base, head) = text.split_once('~').unwrap_or(("", text));
            let numbers = shown(base, head)
                .lines()
                .filter_map(|row| {
                    row.strip_prefix(['+', ' '])?.split_whitespace().next()?.parse::<u32>().ok()
                })
                .collect_vec();
            assert!(numbers.is_sorted() && numbers.last() <= Some(&Text::new(head).line_count()));
        });
    }
}
