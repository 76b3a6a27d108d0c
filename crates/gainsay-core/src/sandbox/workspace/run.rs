//! One job in a private view of a workspace: its edits, the builds that those need, and its command.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::editor::Editor;
use super::replica::Replica;
use super::{Prepared, history};
use crate::base::files;
use crate::base::process::Ending;
use crate::sandbox::backend::Launch;
use crate::sandbox::collect::ReportWatch;
use crate::sandbox::scratch::ScratchFolder;
use crate::sandbox::source::{Outdated, SourceEdits};
use crate::sandbox::view::View;
use crate::sandbox::{Execution, Job, Purpose, blocking, paths, quota, services};

const NOT_BUILT: &str = "\n(The project's build fails on this side.)\n";

struct Run {
    prepared: Arc<Prepared>,
    job: Job,
    folder: RunFolder,
    view: View,
    editor: Editor,
    builds: Vec<Rebuild>,
}

enum RunFolder {
    /// It holds only what differs from the workspace.
    Layer(ScratchFolder),
    Replica(Replica),
}

struct Rebuild {
    command: String,
    /// Whether the run ends if it fails.
    is_needed: bool,
}

pub async fn run(prepared: Arc<Prepared>, job: Job) -> io::Result<Execution> {
    let run = blocking(move || Run::start(prepared, job)).await?;
    for Rebuild { command, is_needed } in &run.builds {
        let (ending, output) = run.launch(command, "", run.prepared.build_time).await?;
        if *is_needed && !ending.is_success() {
            return Ok(blocking(move || run.finish(ending, &output, None)).await);
        }
    }
    // A script's own files come last, so that no build takes them for the project's.
    run.write_files()?;
    let watch = ReportWatch::start(&run.folder.path().join("tree"), run.job.junit.as_deref())?;
    let services = services::script(&run.prepared.shared.options.services);
    let (ending, mut output) = run.launch(&run.job.command, &services, run.job.time).await?;
    let is_script = run.job.purpose == Purpose::Script;
    if is_script && !ending.is_success() && run.prepared.record.has_failed_build() {
        output.extend(NOT_BUILT.as_bytes());
    }
    Ok(blocking(move || run.finish(ending, &output, watch)).await)
}

impl Run {
    fn start(prepared: Arc<Prepared>, job: Job) -> io::Result<Self> {
        job.collect.iter().try_for_each(|name| paths::inside_tree(name).map(drop))?;
        let (folder, beneath) = if prepared.has_layers {
            (RunFolder::Layer(prepared.layer()?), Some(prepared.entry.contents().join("tree")))
        } else {
            (RunFolder::Replica(prepared.replica()?), None)
        };
        let (tree, mut view) = (folder.path().join("tree"), prepared.view.clone());
        let for_script = job.purpose == Purpose::Script;
        history::place(&prepared.shared, &*prepared.source, for_script, &tree, &mut view)?;
        let editor = Editor::new(tree, beneath);
        let mut run = Self { prepared, job, folder, view, editor, builds: Vec::new() };
        run.builds = run.builds_after(run.edit_project()?);
        Ok(run)
    }

    /// Makes the edits that a build has to see, and returns whether there were any.
    fn edit_project(&self) -> io::Result<bool> {
        let Prepared { source, record, .. } = &*self.prepared;
        let is_suite = matches!(self.job.purpose, Purpose::Suite { .. });
        let (files, mut edited, mut adds_or_removes) = (self.files()?, Vec::new(), false);
        for name in &self.job.remove {
            let path = self.checked(name)?;
            adds_or_removes |= is_suite && self.editor.has_file(&path);
            let is_needed = |folder: &Path| {
                files.iter().any(|(file, _)| file != folder && file.starts_with(folder))
            };
            self.editor.remove(&path, is_needed)?;
        }
        for (path, contents) in &files {
            let exists = self.editor.has_file(path);
            if (exists || is_suite) && !self.editor.holds(path, contents) {
                self.editor.write(path, contents)?;
                edited.extend(exists.then_some(path.as_path()));
                adds_or_removes |= !exists;
            }
        }

        let is_edited = adds_or_removes || !edited.is_empty();
        if is_edited && record.builds.iter().any(|built| !built.build.is_warm_up) {
            let tracks_includes = record.tracks_includes;
            let edits = SourceEdits { paths: edited, adds_or_removes, tracks_includes };
            match source.outdated_by(&edits) {
                Outdated::Files(files) => files.iter().try_for_each(|it| self.editor.touch(it))?,
                Outdated::Everything => {
                    source.files().keys().try_for_each(|it| self.editor.touch(it))?;
                }
            }
        }
        Ok(is_edited)
    }

    fn write_files(&self) -> io::Result<()> {
        for (path, contents) in self.files()? {
            if !self.editor.holds(&path, contents) {
                self.editor.write(&path, contents)?;
            }
        }
        let mut executable = self.job.executable.iter();
        executable.try_for_each(|name| self.editor.make_executable(&self.checked(name)?))
    }

    fn files(&self) -> io::Result<Vec<(PathBuf, &[u8])>> {
        let files = self.job.files.iter();
        files.map(|(name, contents)| Ok((self.checked(name)?, contents.as_slice()))).collect()
    }

    fn checked(&self, name: &str) -> io::Result<PathBuf> {
        let path = paths::inside_tree(name)?;
        if self.prepared.record.sealed.iter().any(|folder| path.starts_with(folder)) {
            return Err(paths::refusal(name, "lies in the project's dependencies"));
        }
        Ok(path)
    }

    /// A suite's own build runs unless it is up to date. So it fails as often as the suite is run.
    fn builds_after(&self, is_edited: bool) -> Vec<Rebuild> {
        let own = match &self.job.purpose {
            Purpose::Suite { build } => build.as_ref(),
            Purpose::Script | Purpose::Other => None,
        };
        let known = self.prepared.record.builds.iter().filter(|built| !built.build.is_warm_up);
        let mut builds = Vec::new();
        for built in known.clone() {
            let is_own = own == Some(&built.build.command);
            if is_edited || is_own && built.has_failed {
                let command = built.build.command.clone();
                builds.push(Rebuild { command, is_needed: is_own || !built.has_failed });
            }
        }
        let unknown = own.filter(|own| !known.map(|built| &built.build.command).contains(own));
        builds.extend(unknown.map(|own| Rebuild { command: own.clone(), is_needed: true }));
        builds
    }

    async fn launch(
        &self,
        command: &str,
        first: &str,
        time: Duration,
    ) -> io::Result<(Ending, Vec<u8>)> {
        let (shared, folder) = (&self.prepared.shared, self.folder.path());
        let mut launch = Launch { first, ..Launch::new(command, folder, &self.view, time) };
        if let RunFolder::Layer(_) = self.folder {
            self.prepared.add_layers(&mut launch)?;
        }
        let (ending, output) = shared.launch(launch).await.map_err(|error| {
            io::Error::new(error.kind(), shared.stabilise(error.to_string().as_bytes(), folder))
        })?;
        quota::check_disk(folder, &output)?;
        Ok((ending, output))
    }

    fn finish(self, ending: Ending, output: &[u8], watch: Option<ReportWatch>) -> Execution {
        let folder = self.folder.path();
        let stabilise = |text: &[u8]| self.prepared.shared.stabilise(text, folder);
        let collected = self.job.collect.iter().filter_map(|name| {
            let path = Path::new("tree").join(paths::inside_tree(name).ok()?);
            Some((name.clone(), stabilise(&files::read(&files::beneath(folder, &path)?)?)))
        });
        let execution = Execution {
            ending,
            output: stabilise(output),
            collected: collected.collect(),
            reports: watch.map(|watch| watch.finish(stabilise)),
        };
        if let RunFolder::Replica(replica) = self.folder {
            self.prepared.keep(replica);
        }
        execution
    }
}

impl RunFolder {
    fn path(&self) -> &Path {
        match self {
            Self::Layer(folder) => folder.path(),
            Self::Replica(replica) => replica.path(),
        }
    }
}
