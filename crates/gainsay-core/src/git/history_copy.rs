//! Writes a git directory that holds one commit's history, and nothing else of the repository:
//! no remote, setting, hook, other branch or later commit.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::repository::{ALTERNATES, Git, Repository, quoted};
use crate::base::error::{IoContext, Result};
use crate::base::files;

/// A repository with more than this in its packs lends no older versions of its files.
const MOST_BYTES_FOR_ALL_FILES: u64 = 100 << 20;
const BRANCH: &str = "refs/heads/main";

/// What a copy of a history holds.
#[derive(Debug)]
pub struct HistoryCopy<'a> {
    pub tip: &'a str,
    /// As [`Repository::tags_within`] gives them.
    pub tags: &'a str,
    pub files: HistoryFiles,
    /// Whether git is to take the tree for unchanged, whichever commit's files it holds.
    pub hides_changes: bool,
    /// A commit whose objects are left out, and the folder that has them.
    pub beside: Option<(&'a str, PathBuf)>,
}

/// Which commits come with the contents of their files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryFiles {
    All,
    OfTheTip,
    None,
}

impl Repository {
    /// The tags of a commit and its ancestors, as the lines of a `packed-refs` file.
    pub fn tags_within(&self, commit: &str) -> Result<String> {
        let list =
            ["for-each-ref", "--format=%(objectname) %(refname)", "--merged", commit, "refs/tags"];
        self.git(list).text()
    }

    /// Whether all versions of all files are few enough to copy.
    pub fn has_small_history(&self) -> bool {
        let packs = files::list(&self.objects.join("pack"));
        let sizes = packs.iter().filter_map(|pack| Some(pack.metadata().ok()?.len()));
        sizes.sum::<u64>() <= MOST_BYTES_FOR_ALL_FILES
    }

    /// Writes `git` and `objects` into `folder`, which will be moved to `home`.
    pub fn copy_history(&self, copy: &HistoryCopy<'_>, folder: &Path, home: &Path) -> Result<()> {
        let (git_dir, objects) = (folder.join("git"), folder.join("objects"));
        self.lay_out(copy, &git_dir, home).doing("write", &git_dir)?;
        fs::create_dir_all(objects.join("pack")).doing("create", &objects)?;
        let own = self.with_git_dir(&git_dir);
        let git = |args: &str| -> Git {
            let git = own.git(args.split(' ')).env("GIT_OBJECT_DIRECTORY", &objects);
            git.env(ALTERNATES, self.alternates(&self.object_folders()))
        };

        let list = "rev-list --objects --missing=allow-any --stdin";
        let tips = copy.tags.lines().filter_map(|line| line.split(' ').next()).chain([copy.tip]);
        let known = copy.beside.as_ref().map(|(commit, _)| format!("^{commit}"));
        let commits = tips.chain(known.as_deref()).map(|line| format!("{line}\n")).join("");
        let wanted = if copy.files == HistoryFiles::All {
            git(list).input(commits).bytes()?
        } else {
            let trees =
                known.as_deref().into_iter().chain([copy.tip]).map(|it| format!("{it}^{{tree}}\n"));
            let filter = (copy.files == HistoryFiles::None).then_some("--filter=blob:none");
            let files = git(list).args(filter).input(trees.collect::<String>()).bytes()?;
            [git(list).args(["--filter=tree:0"]).input(commits).bytes()?, files].concat()
        };
        // A search for deltas would cost more time than the space is worth.
        let pack = git("pack-objects --quiet --non-empty --window=0 --compression=1");
        pack.args([objects.join("pack/pack")]).input(wanted).text()?;

        git("read-tree").args([copy.tip]).text()?;
        if copy.hides_changes {
            let paths = git("ls-files -z").bytes()?;
            git("update-index -z --assume-unchanged --stdin").input(paths).text()?;
        }
        Ok(())
    }

    fn lay_out(&self, copy: &HistoryCopy<'_>, git_dir: &Path, home: &Path) -> std::io::Result<()> {
        let write = |name: &str, text: &[u8]| files::create(&git_dir.join(name), text, 0o644);
        let mut settings = "[core]\n\tbare = false\n".to_owned();
        if self.object_format != "sha1" {
            settings += "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = ";
            settings += &format!("{}\n", self.object_format);
        }
        if copy.hides_changes {
            settings += "[status]\n\tshowUntrackedFiles = no\n";
        }
        write("config", settings.as_bytes())?;
        write("HEAD", format!("ref: {BRANCH}\n").as_bytes())?;
        write(BRANCH, format!("{}\n", copy.tip).as_bytes())?;
        write("packed-refs", copy.tags.lines().map(|tag| format!("{tag}\n")).join("").as_bytes())?;
        if let Some(boundary) = files::read(&self.common_dir.join("shallow")) {
            write("shallow", &boundary)?;
        }
        let others = copy.beside.iter().map(|(_, folder)| folder.clone());
        let folders = others.chain([home.join("objects")]).map(|folder| quoted(&folder));
        write("objects/info/alternates", &folders.collect_vec().join(&b'\n'))
    }
}
