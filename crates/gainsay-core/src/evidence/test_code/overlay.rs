//! Lays one side's tests over the other side's code.

use itertools::Itertools;

use super::{TestFile, is_test_file};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::Text;
use crate::domain::change::{Action, Change, FileChange, Side};
use crate::ecosystem::{self, Harness, Suite};
use crate::evidence::Overlay;
use crate::snapshot::Snapshot;

/// The overlay that makes the other side's tests exactly those of `from`.
pub fn tests_of(snapshot: &Snapshot, change: &Change, from: Side) -> Result<Overlay> {
    let onto = if from == Side::Head { Side::Base } else { Side::Head };
    let mut overlay = Overlay::default();
    for file in &change.files {
        let is_test =
            |side| file.path_on(side).is_some_and(|path| is_test_file(snapshot, side, path));
        if is_test(from) || is_test(onto) && file.path_on(from).is_none() {
            replace(&mut overlay, snapshot, file, from, is_test(onto))?;
        } else if let Some((source, target)) = file.path_on(from).zip(file.path_on(onto))
            && TestFile::may_be_shared(target)
            && let Some(code) = snapshot.unmasked(onto, target)?
            && let Some(tests) = snapshot.unmasked(from, source)?
            && let Some(grafted) = TestFile::graft(target, &Text::new(code), &Text::new(tests))
        {
            overlay.files.insert(target.to_owned(), grafted.into_bytes());
        }
    }
    Ok(overlay)
}

/// The overlay that gives the head the base's way of starting a suite, and of choosing its tests.
pub fn harness_of_base(snapshot: &Snapshot, change: &Change, suite: &Suite) -> Result<Overlay> {
    let read = |path: &str| snapshot.unmasked(Side::Base, path).ok().flatten();
    let harness = Harness::of(&suite.command, &suite.folder, &read);
    let moved = change.files.iter().filter(|file| file.action != Action::Modified);
    let moved =
        moved.flat_map(|file| [file.path_on(Side::Base), file.path_on(Side::Head)]).flatten();
    let moved = moved.filter(|path| paths::is_source(path) && !ecosystem::is_test(path));
    let moved = moved.filter_map(|path| paths::file_name(path).split('.').next()).collect_vec();

    let mut overlay = Overlay::default();
    for file in &change.files {
        let old = file.path_on(Side::Base).unwrap_or(&file.path);
        if Harness::is_settings(old) || Harness::is_settings(&file.path) {
            replace(&mut overlay, snapshot, file, Side::Base, true)?;
        } else if harness.shares(old) && file.path_on(Side::Head) != Some(old) {
            // Without its manifest, the code may be gone too. A script is needed in any case.
            if paths::is_source(old) || snapshot.is_executable(Side::Base, old) {
                replace(&mut overlay, snapshot, file, Side::Base, false)?;
            }
        } else if harness.shares(old) {
            let (base, head) = (read(old), snapshot.unmasked(Side::Head, old)?);
            let restored =
                Harness::restore(old, &base.unwrap_or_default(), &head.unwrap_or_default(), &moved);
            let is_new_recipe = file.action == Action::Added && paths::extension(old).is_empty();
            let restored = restored.filter(|_| !is_new_recipe);
            overlay.files.extend(restored.map(|text| (old.to_owned(), text.into_bytes())));
        }
    }
    Ok(overlay)
}

/// Writes a file as `from` has it. With `removes`, its version under another name is taken away.
fn replace(
    overlay: &mut Overlay,
    snapshot: &Snapshot,
    file: &FileChange,
    from: Side,
    removes: bool,
) -> Result<()> {
    let wanted = file.path_on(from);
    let present = file.path_on(if from == Side::Head { Side::Base } else { Side::Head });
    overlay.removed.extend(present.filter(|_| removes && present != wanted).map(str::to_owned));
    if let Some(path) = wanted
        && let Some(bytes) = snapshot.bytes(from, path)?
    {
        overlay.files.insert(path.to_owned(), bytes);
        overlay.executable.extend(snapshot.is_executable(from, path).then(|| path.to_owned()));
    }
    Ok(())
}
