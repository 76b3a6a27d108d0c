//! File work in folders whose contents are not trusted. Nothing here follows a link.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The most that is read of one file.
const READ_LIMIT: u64 = 32 << 20;

/// The last part of a path, or nothing if it is not UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// What a folder holds, in order. One that cannot be read holds nothing.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Everything beneath `root` by relative path, each folder before what it holds.
pub fn walk(root: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    walk_except(root, |_| false)
}

/// As [`walk`], without the relative paths that `skip` names, nor what they hold.
pub fn walk_except(
    root: &Path,
    skip: impl Fn(&Path) -> bool,
) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut found = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            if !skip(&path) {
                folders.extend(metadata.is_dir().then(|| path.clone()));
                found.push((path, metadata));
            }
        }
    }
    Ok(found)
}

/// Joins the paths, unless a part of `relative` is a link.
pub fn beneath(root: &Path, relative: &Path) -> Option<PathBuf> {
    relative.components().try_fold(root.to_owned(), |path, part| {
        Some(path.join(part)).filter(|path| !path.is_symlink())
    })
}

pub fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// The contents of a plain file, up to a limit.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(READ_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn read_text(path: &Path) -> Option<String> {
    read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Writes a new file, and the folders above it.
pub fn create(path: &Path, contents: impl AsRef<[u8]>, mode: u32) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    file.write_all(contents.as_ref())
}

/// Makes a link at `path`, unless something is there.
pub fn link(target: impl AsRef<Path>, path: &Path) -> io::Result<()> {
    if is_absent(path) { symlink(target, path) } else { Ok(()) }
}

pub fn stamp(file: &Path, modified: SystemTime) -> io::Result<()> {
    File::open(file)?.set_modified(modified)
}

/// Removes all beneath `root` that `keep` does not accept. It is asked about relative paths.
pub fn retain(root: &Path, keep: &mut dyn FnMut(&Path, &Metadata) -> bool) -> io::Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))?.collect::<io::Result<Vec<_>>>()? {
            let (path, found) = (folder.join(entry.file_name()), entry.metadata()?);
            if keep(&path, &found) {
                folders.extend(found.is_dir().then_some(path));
            } else {
                remove(&entry.path())?;
            }
        }
    }
    Ok(())
}

/// Copies what [`walk`] found.
pub fn copy(entries: &[(PathBuf, Metadata)], (from, to): (&Path, &Path)) -> io::Result<()> {
    entries.iter().try_for_each(|(path, found)| copy_one(&from.join(path), &to.join(path), found))
}

/// Copies a link, a file with its time, or a folder without what it holds. Sockets and devices are
/// left out.
pub fn copy_one(source: &Path, copy: &Path, found: &Metadata) -> io::Result<()> {
    if found.is_dir() {
        fs::DirBuilder::new().mode(found.permissions().mode() | 0o700).create(copy)?;
    } else if found.is_symlink() {
        symlink(source.read_link()?, copy)?;
    } else if found.is_file() {
        fs::copy(source, copy)?;
        stamp(copy, found.modified()?)?;
    }
    Ok(())
}

/// Moves a file or a folder, or copies it to another file system.
pub fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to).or_else(|_| {
        copy_one(from, to, &from.symlink_metadata()?)?;
        if is_folder(from) { copy(&walk(from)?, (from, to)) } else { Ok(()) }
    })
}

/// Replaces or creates a plain file. One that exists keeps its mode, even if that is read-only.
pub fn overwrite(path: &Path, contents: &[u8], modified: SystemTime) -> io::Result<()> {
    let mode = match path.symlink_metadata() {
        Ok(existing) => fs::remove_file(path).map(|()| existing.permissions().mode())?,
        Err(_) if contents.starts_with(b"#!") => 0o755,
        Err(_) => 0o644,
    };
    create(path, contents, 0o600)?;
    stamp(path, modified)?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Removes whatever is at `path`, though a run has made its folders read-only.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            let mut folders = vec![path.to_owned()];
            while let Some(folder) = folders.pop() {
                fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
                folders.extend(list(&folder).into_iter().filter(|path| is_folder(path)));
            }
            fs::remove_dir_all(path)
        }),
    }
}

/// Whether this is a folder itself, and not a link to one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}
