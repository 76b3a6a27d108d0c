//! Applies a patch to a commit, in a scratch index.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::freeze::ScratchIndex;
use super::repository::Repository;
use crate::base::error::{Error, Result};
use crate::base::text::decode;

static HUNK_HEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").expect("it is valid"));

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("it is valid"));

/// Ten times what a change may have, since context and skipped files count here too.
const MAX_LINES: usize = 2_000_000;

pub struct Patch(Vec<u8>);

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Reverse,
}

impl Patch {
    /// Takes a patch as editors and shells save it, and checks that its hunks are whole.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let has_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
        let bytes = if has_mark { decode(bytes).into_owned().into_bytes() } else { bytes.to_vec() };
        // No line of a plain patch starts with an escape, whatever its files hold.
        let is_coloured = bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"\x1b["));
        let bytes = if is_coloured { COLOUR.replace_all(&bytes, b"").into_owned() } else { bytes };
        if memchr::memchr_iter(b'\n', &bytes).count() > MAX_LINES {
            return Err(Error::input("the patch is past the limit of 2,000,000 lines"));
        }
        let mut lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
        lines.pop_if(|last| last.is_empty());
        // A carriage return on a hunk's header was added by an editor, to every line.
        if lines.iter().any(|line| HUNK_HEADER.is_match(line) && line.ends_with(b"\r")) {
            lines.iter_mut().for_each(|line| *line = line.strip_suffix(b"\r").unwrap_or(line));
        }
        check_counts(&lines)?;
        Ok(Self(lines.iter().flat_map(|line| [line, &b"\n"[..]]).flatten().copied().collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.trim_ascii().is_empty()
    }

    /// The tree that the patch makes of a commit.
    pub fn apply(
        &self,
        repository: &Repository,
        commit: &str,
        direction: Direction,
    ) -> Result<String> {
        let index = ScratchIndex::of_commit(repository, commit)?;
        let args = ["apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace"];
        let strip = if self.has_prefixes() { "-p1" } else { "-p0" };
        let reverse = (direction == Direction::Reverse).then_some("--reverse");
        let apply = index.git(args).args([strip]).args(reverse);
        // Some versions of `git apply` crash when they are given a source of attributes.
        apply.without("GIT_ATTR_SOURCE").input(&*self.0).text()?;
        index.tree()
    }

    /// Whether paths start with `a/` and `b/`, or the like. `diff.noprefix` leaves them out.
    fn has_prefixes(&self) -> bool {
        let text = String::from_utf8_lossy(&self.0);
        let same_twice = |names: &str| {
            let halves = names.split_at_checked(names.len() / 2);
            halves.is_some_and(|(old, new)| new.strip_prefix(' ') == Some(old))
        };
        let named = |marker| {
            let name = text.lines().find_map(|line| line.strip_prefix(marker))?;
            name.split('\t').next()
        };
        let bare_in_git =
            text.lines().filter_map(|line| line.strip_prefix("diff --git ")).any(same_twice);
        !bare_in_git && (named("--- ").is_none() || named("--- ") != named("+++ "))
    }
}

/// Git passes over lines that a hunk's header does not count, so they would go unread.
fn check_counts(lines: &[&[u8]]) -> Result<()> {
    let mut next = 0;
    while let Some(header) = lines.get(next) {
        next += 1;
        let Some(counts) = HUNK_HEADER.captures(header) else { continue };
        let wrong = format!(
            "the hunk `{}` at line {next} of the patch does not have the lines that it counts",
            decode(&counts[0]),
        );
        let wrong = || Error::input(&wrong).with_hint("make the patch again with `git diff`");
        let count = |group| {
            counts.get(group).map_or(Ok(1), |digits| decode(digits.as_bytes()).parse::<i64>())
        };
        let (mut old, mut new) = (count(1).map_err(|_| wrong())?, count(2).map_err(|_| wrong())?);
        while (old, new) != (0, 0) {
            match lines.get(next).ok_or_else(wrong)?.first() {
                Some(b' ') | None => (old, new) = (old - 1, new - 1),
                Some(b'-') => old -= 1,
                Some(b'+') => new -= 1,
                Some(b'\\') => {}
                Some(_) => return Err(wrong()),
            }
            next += 1;
        }
        if continues_hunk(&lines[next..]) {
            return Err(wrong());
        }
    }
    Ok(())
}

fn continues_hunk(rest: &[&[u8]]) -> bool {
    let mut rest =
        rest.iter().skip_while(|line| line.starts_with(b"\\") || line.trim_ascii().is_empty());
    let Some(line) = rest.next() else { return false };
    let starts_a_file =
        line.starts_with(b"--- ") && rest.next().is_some_and(|next| next.starts_with(b"+++ "));
    let starts_a_signature = line.trim_ascii_end() == b"--";
    matches!(line[0], b' ' | b'+' | b'-') && !starts_a_file && !starts_a_signature
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::fuzz::seeded;

    fn patch(old: usize, new: usize, body: &str) -> String {
        format!("--- a/f\n+++ b/f\n@@ -1,{old} +1,{new} @@ def f\n{body}")
    }

    #[test]
    fn saved_forms_give_the_same_patch() {
        let clean = patch(1, 1, "-é\n+b\n");
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms = [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), clean.trim().into()];
        for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(Patch::parse(&form).unwrap().0, clean.as_bytes());
        }
    }

    #[test]
    fn colour_is_removed_and_escapes_in_a_plain_patch_stay() {
        let coloured = "\x1b[1m--- a/f\x1b[m\n\x1b[1m+++ b/f\x1b[m\n\
            \x1b[36m@@ -1,1 +1,1 @@\x1b[m \x1b[mdef f\x1b[m\n\x1b[38;5;9m-a\x1b[m\n\
            \x1b[32m+\x1b[m\x1b[32mb\x1b[m\x1b[41m \x1b[m\n";
        assert_eq!(
            Patch::parse(coloured.as_bytes()).unwrap().0,
            patch(1, 1, "-a\n+b \n").as_bytes()
        );
        let plain = patch(1, 1, "-a\n+\x1b[31mred\n");
        assert_eq!(Patch::parse(plain.as_bytes()).unwrap().0, plain.as_bytes());
    }

    #[test]
    fn next_file_and_mail_signature_end_a_hunk() {
        let two = patch(1, 1, "-a\n+b\n").repeat(2) + "-- \n2.47.0\n";
        assert!(Patch::parse(two.as_bytes()).is_ok());
    }

    #[test]
    fn fuzzed_patch_is_refused_or_keeps_its_lines() {
        let header = "diff --git a/f b/f\nindex 1..2 100644\n";
        let last = "-a\n\\ No newline at end of file\n+b\n-- \n2.47.0\n";
        let sample = header.to_owned() + &patch(3, 3, " é\n\n-a\n+b\n") + &patch(1, 1, last);
        crate::base::fuzz::bytes(&[&sample, &sample.replace('\n', "\r\n")], |bytes| {
            if let Ok(patch) = Patch::parse(bytes) {
                patch.has_prefixes();
                assert_eq!(decode(&patch.0).lines().count(), decode(bytes).lines().count());
            }
        });
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_the_right_counts_are_accepted(
            body in r"([ +-](x|@@ -1 \+1 @@|diff --git)\n){1,6}",
            old in 0..6usize,
            new in 0..6usize,
        ) {
            let lines_without = |sign| body.lines().filter(|line| !line.starts_with(sign)).count();
            let right = (lines_without('+'), lines_without('-'));
            prop_assert!(Patch::parse(patch(right.0, right.1, &body).as_bytes()).is_ok());
            let parsed = Patch::parse(patch(old, new, &body).as_bytes());
            prop_assert_eq!(parsed.is_ok(), (old, new) == right);
        }
    }
}
