//! The two pinned commits as gainsay reads them: masked sources, the change, and checked quotes.

mod amend;
mod authorship;
pub mod change_type;
mod checkout;
mod cite;
mod diff;
mod export;
mod files;
mod generated;
mod masked_copy;
mod masking;
mod merges;
mod notebook;
pub mod shown;
mod withheld;

pub use authorship::Authorship;
pub use checkout::{Checkout, Missing};
pub use export::Exported;
pub use files::{MAX_FILE_BYTES, Snapshot, Source};
pub use masking::secrets_in;
pub use merges::MergedFile;
