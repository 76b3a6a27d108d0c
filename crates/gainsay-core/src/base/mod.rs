//! The lowest layer: errors, text, the disk, processes, HTTP and the masking of secrets.

pub mod cache;
pub mod disk;
pub mod encoding;
pub mod environment;
pub mod error;
pub mod files;
#[cfg(test)]
pub mod fuzz;
pub mod http;
pub mod junit;
pub mod lenient;
pub mod paths;
pub mod process;
pub mod prompts;
pub mod secrets;
pub mod text;
pub mod typed_path;

/// A hash of several parts, as 64 hexadecimal digits. Where one part ends is part of the hash.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex().to_string()
}
