//! Whether a reproduction runs the code that its finding cites.

use std::iter::once;

use super::dependence;
use super::files::Files;
use super::runner::{ProofResult, Runner};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::base::{digest, paths};
use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::ecosystem::code::mark;
use crate::snapshot::Snapshot;

/// No parser accepts this line.
const GARBAGE: &str = ")}] \"gainsay' garbage `\n";

/// A cited place that executes, and a changed one if there is a choice.
///
/// This catches a script that tests a pasted copy, a stale install or the text of the source.
pub async fn executed_place(runner: &Runner<'_>, change: &Change) -> ProofResult<Option<Place>> {
    let finding = runner.finding;
    let signature = former_signature(&runner.engine.snapshot, change, &finding.place)?;
    let mut places: Vec<_> =
        once(&finding.place).chain(&finding.caused_by).chain(&signature).collect();
    places.sort_by_key(|place| !dependence::is_changed(change, place, place.span()));
    for place in places {
        if executes(runner, place).await? {
            return Ok(Some(place.clone()));
        }
    }
    Ok(None)
}

/// The base's version of a cited signature.
///
/// A signature that rejects the call keeps its body from running, so the body must run on the base.
fn former_signature(snapshot: &Snapshot, change: &Change, place: &Place) -> Result<Option<Place>> {
    let file = change.file(Side::Head, &place.file).filter(|_| place.side == Side::Head);
    let Some(file) = file else { return Ok(None) };
    let (base, head) = (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
    let cited = head
        .outline()
        .function_around(place.span())
        .filter(|function| function.header.overlaps(place.span()));
    let former = cited.and_then(|cited| {
        base.outline().definitions.iter().rfind(|old| old.full_name == cited.full_name)
    });
    former.map(|former| snapshot.place(Side::Base, &base.path, former.header.first)).transpose()
}

async fn executes(runner: &Runner<'_>, place: &Place) -> ProofResult<bool> {
    let Some(text) = runner.engine.snapshot.unmasked(place.side, &place.file)? else {
        return Ok(false);
    };
    let before = runner.observe(place.side, Files::new(), 0).await?;
    let usual = before.behaviour;
    let replaced = |text: String| Files::from([(place.file.clone(), text.into_bytes())]);

    // The script cannot know this name, as the name is made from the script.
    let name = format!(".gainsay-{}", &digest([format!("{:?}", runner.reproduction)])[..16]);
    if let Some(marked) = mark(&place.file, &Text::new(&*text), place.span(), &name) {
        let (run, marked) = runner.run(place.side, replaced(marked), 0, Some(name)).await?;
        // Otherwise the mark broke the build, as it does in a `const fn`.
        if marked || run.behaviour == usual {
            return Ok(marked && run.behaviour == usual);
        }
    }
    // Code keeps its text under the garbage, so that merely reading it changes nothing.
    let is_code = paths::is_source(&place.file) || text.starts_with("#!");
    let spoiled = if is_code { format!("{GARBAGE}{text}") } else { GARBAGE.to_owned() };
    let after = runner.observe(place.side, replaced(spoiled), 0).await?;
    // A script that wraps a compiler or an interpreter may call any failure the expected one.
    Ok(after.behaviour != usual
        || after.output != before.output && after.output.contains(paths::file_name(&place.file)))
}
