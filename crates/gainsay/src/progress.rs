//! Shows on standard error what a run is doing: live at a terminal, and as plain lines elsewhere.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gainsay_core::{Event, Observer};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::output::{indented, note};

pub fn observer() -> Observer {
    let display = ProgressDisplay { bars: MultiProgress::new(), tasks: Mutex::default() };
    Arc::new(move |event| display.show(event))
}

struct ProgressDisplay {
    /// It draws nothing unless standard error is a terminal.
    bars: MultiProgress,
    /// The spinner of each task under way, and whether the task is a call to a model.
    tasks: Mutex<HashMap<u64, (ProgressBar, bool)>>,
}

impl ProgressDisplay {
    fn show(&self, event: Event) {
        let mut tasks = self.tasks.lock().expect("no holder panics");
        match event {
            Event::Notice(text) => self.line(&text),
            Event::Began { task, activity, is_call } => {
                if is_call && self.bars.is_hidden() {
                    note(&format!("{activity} …"));
                }
                tasks.insert(task, (self.spinner(&activity), is_call));
            }
            Event::Ended { task, failure } => {
                let Some((bar, is_call)) = tasks.remove(&task) else { return };
                bar.finish_and_clear();
                self.bars.remove(&bar);
                let (activity, seconds) = (bar.message(), bar.elapsed().as_secs());
                match failure {
                    Some(why) => self.line(&format!("{activity}: failed: {why}")),
                    None if is_call || seconds >= 5 => {
                        self.line(&format!("{activity}: {seconds} s"))
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn spinner(&self, activity: &str) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}").expect("it is valid");
        let bar = self
            .bars
            .add(ProgressBar::new_spinner().with_style(style).with_message(indented(activity)));
        if !self.bars.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    fn line(&self, text: &str) {
        self.bars.suspend(|| note(text));
    }
}
