//! Code with its line numbers, what changed in it, and what is cited.

use serde::Serialize;

use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::diff::DiffLine;
use crate::domain::finding::{Excerpt, Finding};
use crate::domain::proof::Edit;
use crate::render::phrases;

const ADDED: (char, &str) = ('+', "added");
const REMOVED: (char, &str) = ('−', "removed");

#[derive(Serialize)]
pub struct Listing<'a> {
    caption: String,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    /// The numbers and the sign. They are one text, because more elements make a long page slow.
    gutter: String,
    text: &'a str,
    /// `added`, `removed` or nothing.
    change: &'static str,
    is_cited: bool,
}

/// The code at a finding's place, and at its cause.
pub fn of_finding(finding: &Finding) -> Vec<Listing<'_>> {
    let Finding { place, diff, excerpt, caused_by, cause_diff, definition, .. } = finding;
    let within = definition.as_ref().map_or(String::new(), |name| format!(", in {name}"));
    let mut listings = vec![Listing {
        caption: phrases::place(place) + &within,
        lines: lines_at(place, diff, excerpt.as_ref()),
    }];
    listings.extend(caused_by.iter().map(|cause| Listing {
        caption: format!("Caused by {}", phrases::place(cause)),
        lines: lines_at(cause, cause_diff, None),
    }));
    listings.retain(|listing| !listing.lines.is_empty());
    listings
}

pub fn of_edit(edit: &Edit) -> Listing<'_> {
    let sides = [(&edit.old, REMOVED), (&edit.new, ADDED)].into_iter();
    let lines = sides.flat_map(|(text, (sign, change))| {
        let line = move |text| Line { gutter: format!("{sign} "), text, change, is_cited: false };
        text.lines().map(line)
    });
    Listing { caption: edit.path.clone(), lines: lines.collect() }
}

/// Each file of a unified diff.
pub fn of_diff(diff: &str) -> Vec<Listing<'_>> {
    let (mut listings, mut lines) = (Vec::<Listing>::new(), diff.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(path) = line.strip_prefix("--- a/")
            && lines.next_if(|next| next.strip_prefix("+++ b/") == Some(path)).is_some()
        {
            listings.push(Listing { caption: path.to_owned(), lines: Vec::new() });
        } else if let Some(listing) = listings.last_mut() {
            let ((sign, change), text) = match line.split_at_checked(1).unwrap_or_default() {
                ("+", text) => (ADDED, text),
                ("-", text) => (REMOVED, text),
                ("@", _) => (('⋮', ""), ""),
                (_, text) => ((' ', ""), text),
            };
            listing.lines.push(Line { gutter: format!("{sign} "), text, change, is_cited: false });
        }
    }
    listings
}

/// The lines of the diff if there is one, or else of the excerpt, or else of the quote.
fn lines_at<'a>(
    place: &'a Place,
    diff: &'a [DiffLine],
    excerpt: Option<&'a Excerpt>,
) -> Vec<Line<'a>> {
    let is_cited = |number: u32| (place.line..=place.end_line).contains(&number);
    let widest = diff.iter().flat_map(|line| [line.base, line.head]).flatten().max();
    let width = widest.map_or(4, |number| number.to_string().len());
    let column = |number: Option<u32>| {
        format!("{:>width$}", number.map_or(String::new(), |number| number.to_string()))
    };
    if diff.is_empty() {
        let (first, text) = excerpt
            .map_or((place.line, &place.quote), |excerpt| (excerpt.first_line, &excerpt.text));
        let line = |(text, number)| {
            let gutter = column(Some(number)) + "  ";
            Line { gutter, text, change: "", is_cited: is_cited(number) }
        };
        return text.lines().zip(first..=u32::MAX).map(line).collect();
    }
    let line = |&DiffLine { base, head, ref text }: &'a DiffLine| {
        let (sign, change) = match (base, head) {
            (None, _) => ADDED,
            (_, None) => REMOVED,
            _ => (' ', ""),
        };
        let own = if place.side == Side::Base { base } else { head };
        let gutter = format!("{} {} {sign} ", column(base), column(head));
        Line { gutter, text, change, is_cited: own.is_some_and(is_cited) }
    };
    diff.iter().map(line).collect()
}
