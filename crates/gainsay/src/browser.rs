//! Shows a page in the user's browser.

use std::io::Write;

use gainsay_core::{Environment, Error, Result};

use crate::context::cannot;
use crate::output::note;

/// Opens a page from a file that only the user can read.
///
/// The file stays, because the browser reads it after gainsay has ended.
pub fn open(page: &str, environment: &Environment) -> Result<()> {
    let write = || {
        let mut file = tempfile::Builder::new().prefix("gainsay-").suffix(".html").tempfile()?;
        file.write_all(page.as_bytes())?;
        Ok(file.keep()?.1)
    };
    let path = write().map_err(|error| cannot("write to", &std::env::temp_dir(), &error))?;
    note(&format!("opening {}", path.display()));
    let opened = match environment.get("BROWSER") {
        Some(browser) => open::with_detached(&path, browser),
        None => open::that_detached(&path),
    };
    opened.map_err(|error| {
        Error::input(format!("cannot start a browser: {error}"))
            .with_hint("open that file yourself, or name a browser in BROWSER")
    })
}
