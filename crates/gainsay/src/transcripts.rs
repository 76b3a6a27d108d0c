//! `--verbose` and `--save-artifacts`: what each call asked, and what came back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gainsay_core::{Event, Observer, Result, Transcript};
use serde_json::json;

use crate::args::TranscriptArgs;
use crate::context::{Context, cannot};

pub struct Recorder {
    verbose: bool,
    folder: Option<PathBuf>,
    /// The key is the id of the question, so that a second attempt replaces the first.
    transcripts: Mutex<BTreeMap<String, Arc<Transcript>>>,
}

impl Recorder {
    /// Makes the folder at once, so that a bad path fails before anything has been spent.
    pub fn new(args: TranscriptArgs) -> Result<Arc<Self>> {
        if let Some(folder) = &args.save_artifacts {
            fs::create_dir_all(folder).map_err(|error| cannot("create", folder, &error))?;
        }
        let TranscriptArgs { verbose, save_artifacts: folder } = args;
        Ok(Arc::new(Self { verbose, folder, transcripts: Mutex::default() }))
    }

    /// An observer that keeps the transcripts, and passes every other event to `next`.
    pub fn observer(self: &Arc<Self>, next: Observer) -> Observer {
        let recorder = Arc::clone(self);
        Arc::new(move |event| {
            let Event::Answered(transcript) = event else { return next(event) };
            if recorder.verbose {
                let (asked, got) = (transcript.prompt.len(), transcript.text.len());
                let Transcript { question, round, .. } = &*transcript;
                let line =
                    format!("{question}, round {round}: {asked} bytes asked, {got} answered");
                next(Event::Notice(line));
            }
            if recorder.folder.is_some() {
                let mut transcripts = recorder.transcripts.lock().expect("no holder panics");
                transcripts.insert(transcript.question.clone(), transcript);
            }
        })
    }

    /// Writes the transcripts to the folder. `files` are those of the change, within `root`.
    pub fn save(&self, root: &Path, files: &[String], context: &Context) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let write = |name: &str, text: &str| context.write(&folder.join(name), text);
        let transcripts = self.transcripts.lock().expect("no holder panics");
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for transcript in transcripts.values() {
            groups.entry(stem(transcript)).or_default().push(transcript);
        }
        for (stem, group) in &groups {
            for transcript in group {
                let hash = transcript.question.rsplit('-').next().unwrap_or_default();
                let name = if group.len() > 1 { format!("{stem}.{hash}") } else { stem.clone() };
                write(&format!("{name}.prompt.txt"), &transcript.prompt)?;
                write(&format!("{name}.stdout.txt"), &transcript.text)?;
                if let Some(answer) = &transcript.answer {
                    write(&format!("{name}.json"), &format!("{answer:#}\n"))?;
                }
            }
        }
        let readings = transcripts.values().filter(|transcript| transcript.step == "review");
        let sources: BTreeSet<_> = readings.map(|transcript| transcript.source()).collect();
        write("source.txt", &String::from_iter(sources))?;
        let scope = json!({"target": root.to_string_lossy(), "files": files});
        write("scope.json", &format!("{scope:#}\n"))
    }
}

/// The start of a transcript's file name.
///
/// Reading and examining have the names that `adverse` gives its two rounds.
fn stem(Transcript { role, step, .. }: &Transcript) -> String {
    match step.as_str() {
        "review" => format!("round1_{role}"),
        "examine" => format!("round2_{role}"),
        step => format!("{step}_{role}"),
    }
}
