//! Checks an examiner's citations. Each must exist, and must support the ground of its objection.

use itertools::{EitherOrBoth, Itertools};

use super::answers::Response;
use super::cite::{clean_text, locate};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::Span;
use crate::domain::change::{Change, FileChange, NEARBY_LINES, Side};
use crate::domain::citation::{Citation, DESCRIPTION, Place};
use crate::domain::claim::{Ground, Stance};
use crate::domain::finding::{Exchange, Finding, Turn};
use crate::ecosystem;
use crate::snapshot::{Authorship, Snapshot, Source};

/// A document in one of these is no test, even if it is called a specification or a test plan.
const DOCUMENT_FOLDERS: [&str; 4] = ["doc/", "docs/", "spec/", "specs/"];

pub struct ObjectionChecker<'a> {
    snapshot: &'a Snapshot,
    change: &'a Change,
    authorship: Authorship,
    /// The ticket, the description and the commit statements.
    description: Vec<Source>,
}

impl<'a> ObjectionChecker<'a> {
    pub fn new(snapshot: &'a Snapshot, change: &'a Change, statements: &[String]) -> Result<Self> {
        let description = statements.iter().map(|text| Source::new(DESCRIPTION, text)).collect();
        Ok(Self { snapshot, change, authorship: Authorship::of(snapshot, change)?, description })
    }

    /// A response as the finding keeps it, with only the citations that support it.
    pub fn check(
        &self,
        response: Response,
        role: &str,
        round: u32,
        finding: &Finding,
    ) -> Result<Exchange> {
        let Response { stance, ground, reason, citations, severity, .. } = response;
        let cited_for = if stance == Stance::Agree { Ground::Fact } else { ground };
        Ok(Exchange {
            role: role.to_owned(),
            round,
            turn: Turn::Examine { stance, ground },
            reason: clean_text(&reason),
            citations: self.supporting_places(citations, cited_for, finding)?,
            severity: severity.filter(|&proposed| proposed != finding.severity),
        })
    }

    /// Where a quote is, if it is from a statement of intent.
    pub fn statement_of_intent(&self, citation: Citation) -> Result<Option<Place>> {
        Ok(match locate(self.snapshot, citation.clone(), None)? {
            Some(place) if self.states_intent(&place)? => Some(place),
            _ => self.in_description(&citation),
        })
    }

    /// The description has no path, so a model may well give it another name.
    fn in_description(&self, citation: &Citation) -> Option<Place> {
        self.description.iter().find_map(|text| text.locate(Side::Head, citation))
    }

    /// The citations that are found, and can bear out this ground.
    pub fn supporting_places(
        &self,
        citations: Vec<Citation>,
        ground: Ground,
        finding: &Finding,
    ) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for citation in citations {
            match locate(self.snapshot, citation.clone(), finding.reproduction.as_ref())? {
                Some(place) if self.supports(ground, &place, finding)? => places.push(place),
                _ if ground == Ground::Intent => places.extend(self.in_description(&citation)),
                _ => {}
            }
        }
        Ok(places)
    }

    fn supports(&self, ground: Ground, cited: &Place, finding: &Finding) -> Result<bool> {
        Ok(match ground {
            Ground::Fact => true,
            Ground::Intent => !cited.overlaps(&finding.place) && self.states_intent(cited)?,
            // A test that the change wrote cannot show that a script expects the wrong thing.
            Ground::Reproduction => {
                let is_test = ecosystem::is_test(&cited.file) && !is_prose(&cited.file);
                !(is_test && self.authorship.wrote(cited))
            }
            Ground::PreExisting => {
                let is_cause = |cause| self.is_earlier_form(cited, cause);
                self.is_earlier_form(cited, &finding.place)?
                    || finding.caused_by.as_ref().map_or(Ok(false), is_cause)?
            }
        })
    }

    /// Whether the change wrote one of these lines, in a document or a changelog.
    fn states_intent(&self, cited: &Place) -> Result<bool> {
        let is_document = cited.side == Side::Head && is_prose(&cited.file);
        let Some(file) = self.change.file(Side::Head, &cited.file).filter(|_| is_document) else {
            return Ok(false);
        };
        let base = self.snapshot.side_of(file, Side::Base)?;
        let head = self.snapshot.side_of(file, Side::Head)?;
        let says_something_new = |line| {
            let hunks = file.hunks_changing(Side::Head, Span::line(line));
            let mut replaced = hunks.flat_map(|hunk| hunk.on(Side::Base));
            !replaced.any(|old| is_respelling(base.text.line(old), head.text.line(line)))
        };
        Ok(self.authorship.written(&cited.file, cited.span()).any(says_something_new))
    }

    /// Whether `cited` is the base's form of the code at `place`: its lines, or its function.
    fn is_earlier_form(&self, cited: &Place, place: &Place) -> Result<bool> {
        // Code that the change removed cannot be an old fault: the finding is about its loss.
        if (cited.side, place.side) != (Side::Base, Side::Head) {
            return Ok(false);
        }
        let base = self.snapshot.source(Side::Base, &cited.file)?;
        let head = self.snapshot.source(Side::Head, &place.file)?;
        let Some((base, head)) = base.zip(head) else { return Ok(false) };
        let old_function = base.outline().function_around(cited.span());
        let reach = match old_function {
            Some(function) => function.span,
            None if base.outline().definitions.is_empty() => cited.span().widened(NEARBY_LINES),
            None => cited.span(),
        };

        let file = self.change.file(Side::Head, &place.file);
        let old_path = file.map_or(Some(&*place.file), |file| file.path_on(Side::Base));
        let is_same_file = old_path == Some(&cited.file);
        let mut old_lines = place.span().lines().filter_map(|line| on_base(file, line));
        let stayed = is_same_file && old_lines.any(|lines| lines.overlaps(reach));
        let mut origins = self.authorship.origins(&place.file, place.span());
        let moved =
            origins.any(|(path, line)| path == cited.file && reach.contains(Span::line(line)));

        let functions = old_function.zip(head.outline().function_around(place.span()));
        let is_same_function = functions.is_some_and(|(old, new)| {
            let old_file = self.change.file(Side::Base, &cited.file);
            let has_left = old_file.is_some_and(|file| file.changes(Side::Base, old.header));
            is_same_file && old.full_name == new.full_name || has_left && old.name == new.name
        });
        Ok(stayed || moved || is_same_function)
    }
}

fn is_prose(path: &str) -> bool {
    let among_documents = DOCUMENT_FOLDERS.iter().any(|folder| path.starts_with(folder));
    paths::is_document(path) && (among_documents || !ecosystem::is_test(path))
}

/// Whether two lines differ only by mended typos.
fn is_respelling(old: &str, new: &str) -> bool {
    let mut words = old.split_whitespace().zip_longest(new.split_whitespace());
    words
        .all(|pair| matches!(pair, EitherOrBoth::Both(old, new) if old == new || is_typo(old, new)))
}

/// Whether two words differ by a swap of neighbouring letters or, unless short, by one letter.
fn is_typo(old: &str, new: &str) -> bool {
    let (old, new) = (old.chars().collect_vec(), new.chars().collect_vec());
    // One letter turns `now` into `not`, and in other scripts it can be a whole word.
    let is_long = old.iter().filter(|c| c.is_ascii_alphabetic()).count() >= 4
        || new.iter().filter(|c| c.is_ascii_alphabetic()).count() >= 4;
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let is_one_typo = match (old, new) {
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => is_long && old.len() <= 1 && new.len() <= 1,
    };
    is_one_typo && old.iter().chain(new).all(char::is_ascii_alphabetic)
}

/// The base's lines that a line of the head is, or replaces.
fn on_base(file: Option<&FileChange>, line: u32) -> Option<Span> {
    let hunks = file.map_or(&[][..], |file| &file.hunks);
    match hunks.iter().rfind(|hunk| hunk.added.start <= line) {
        None => Some(Span::line(line)),
        Some(hunk) if hunk.added.end <= line => {
            Some(Span::line(hunk.removed.end + (line - hunk.added.end)))
        }
        Some(hunk) => (!hunk.removed.is_empty()).then(|| hunk.place(Side::Base)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mended_typo_says_nothing_new_and_a_changed_value_does() {
        for (old, new, expected) in [
            ("Teh fee is recieved.", "The fee is received.", true),
            ("Shiping is free.", "Shipping is free.", true),
            ("Free from 50.", "Free from 60.", false),
            ("It is now free.", "It is not free.", false),
            ("Free if total >= 50", "Free if total > 50", false),
            ("It is free.", "It is free. Or not.", false),
            ("五十元以上免运费", "五十元以下免运费", false),
        ] {
            assert_eq!(is_respelling(old, new), expected, "{new}");
        }
    }

    #[test]
    fn document_among_the_tests_is_a_test() {
        for path in ["CHANGES.md", "docs/test-plan.md", "specs/fees.md", ".changeset/a.md"] {
            assert!(is_prose(path), "{path}");
        }
        for path in ["tests/golden/out.md", "pkg/test/client.py", "docs/conf.py", "spec/a_spec.rb"]
        {
            assert!(!is_prose(path), "{path}");
        }
    }
}
