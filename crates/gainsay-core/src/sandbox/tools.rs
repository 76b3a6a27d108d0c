//! Gives the folder of lent tools a path that depends only on what it holds.
//!
//! Builds record the paths of their tools, and start afresh when those move.

use std::io;

use itertools::Itertools;

use super::host::Host;
use super::paths;
use crate::base::cache::{Cache, Entry};
use crate::base::{digest, files};

pub fn settle(host: &mut Host, cache: &Cache) -> io::Result<Entry> {
    let entries = files::walk(&host.tools)?;
    let parts = entries.iter().map(|(path, _)| path).sorted().flat_map(|path| {
        let tool = host.tools.join(path);
        let target = tool.read_link().map(|target| paths::bytes(&target).to_vec());
        [
            paths::bytes(path).to_vec(),
            target.ok().or_else(|| files::read(&tool)).unwrap_or_default(),
        ]
    });
    let entry = cache.open_or_fill(&format!("tools-{}", &digest(parts)[..16]), |draft| {
        files::copy(&entries, (&host.tools, &draft.contents()))
    })?;
    host.move_tools(entry.contents());
    Ok(entry)
}
