//! What a review is made of, and its rules as pure functions. Nothing here does I/O.

pub mod change;
pub mod change_type;
pub mod citation;
pub mod claim;
pub mod component;
pub mod convergence;
pub mod council;
pub mod criterion;
pub mod dismissal;
pub mod edit;
pub mod estimate;
pub mod finding;
pub mod fix;
pub mod judge;
pub mod lenient;
pub mod merge;
pub mod paths;
pub mod proof;
pub mod pull_request;
pub mod report;
pub mod secrets;
pub mod since;
pub mod standing;
pub mod synthesis;
pub mod tally;
pub mod text;
pub mod triage;

#[cfg(test)]
pub mod samples;

/// A hash of several parts, as 64 hexadecimal digits. Where one part ends is part of the hash.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex().to_string()
}
