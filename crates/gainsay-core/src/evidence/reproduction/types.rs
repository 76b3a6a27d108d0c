//! Ties a failure to cited code that never runs, as when a compiler or a type checker refuses it.
//!
//! A script that searches the source fails in the same way, but unlike a compiler it heeds comments.

use std::iter::once;

use itertools::Itertools;

use super::blame::edits_where;
use super::files::{Files, edited_files};
use super::runner::{ProofResult, Runner};
use crate::base::text::{Text, decode};
use crate::domain::change::{Hunk, Side};
use crate::domain::citation::Place;
use crate::domain::proof::Behaviour;
use crate::ecosystem::Language;

/// A cited place whose code alone decides whether the reproduction fails.
pub async fn compiled_place(runner: &Runner<'_>) -> ProofResult<Option<Place>> {
    for place in once(&runner.finding.place).chain(&runner.finding.caused_by) {
        if place.side == Side::Head && decides_as_code(runner, place).await? {
            return Ok(Some(place.clone()));
        }
    }
    Ok(None)
}

/// Runs the head and its mended form, each with the other's lines beside its own as comments.
async fn decides_as_code(runner: &Runner<'_>, place: &Place) -> ProofResult<bool> {
    let (snapshot, path) = (&runner.engine.snapshot, &place.file);
    let edits = edits_where(runner, |mended| mended.iter().any(|lines| lines.overlaps(place)))?;
    let mended = edited_files(snapshot, &edits)?.ok().and_then(|mut files| files.remove(path));
    let (Some(language), Some(faulty), Some(mended)) =
        (Language::of(path), snapshot.bytes(Side::Head, path)?, mended)
    else {
        return Ok(false);
    };
    let (faulty, mended) = (Text::new(decode(&faulty)), Text::new(decode(&mended)));
    let run = |code, other| {
        let text = with_comments(code, other, language.grammar.line_comment);
        runner.observe(Side::Head, Files::from([(path.clone(), text.into_bytes())]), 0)
    };
    let (faulty, mended) = tokio::try_join!(run(&faulty, &mended), run(&mended, &faulty))?;
    Ok((faulty.behaviour, mended.behaviour) == (Behaviour::FailsAsClaimed, Behaviour::Passes))
}

/// `code`, with the lines that only `other` has as comments before the first that differs.
fn with_comments(code: &Text, other: &Text, comment: &str) -> String {
    let hunks = Hunk::between(code.as_str(), other.as_str());
    let lines = hunks.iter().flat_map(|hunk| hunk.on(Side::Head));
    let comments = lines.map(|line| format!("{comment} {}\n", other.line(line))).collect_vec();
    let mut lines = code.as_str().split_inclusive('\n').collect_vec();
    let same = lines.iter().zip(other.as_str().split_inclusive('\n')).take_while(|(a, b)| *a == b);
    let first = same.count();
    lines.splice(first..first, comments.iter().map(String::as_str));
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_the_other_version_become_comments() {
        let (faulty, mended) = (Text::new("a\nb: int\nc\n"), Text::new("a\nb: str\nc\nd\n"));
        assert_eq!(with_comments(&faulty, &mended, "#"), "a\n# b: str\n# d\nb: int\nc\n");
        assert_eq!(with_comments(&mended, &faulty, "#"), "a\n# b: int\nb: str\nc\nd\n");
    }
}
