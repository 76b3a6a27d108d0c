//! What the steps of one council share.

use std::sync::{Mutex, MutexGuard};

use super::CouncilSetup;
use super::brief::Brief;
use super::failures::Failures;
use super::transcript::Transcript;
use crate::base::error::Result;
use crate::domain::change::Change;
use crate::engine::Engine;

pub struct CouncilContext<'a> {
    pub engine: &'a Engine,
    pub setup: &'a CouncilSetup,
    pub brief: Brief,
    pub transcript: Transcript,
    failures: Mutex<Failures>,
}

impl<'a> CouncilContext<'a> {
    pub fn new(engine: &'a Engine, setup: &'a CouncilSetup, change: &Change) -> Result<Self> {
        let brief = Brief::write(engine, setup, change)?;
        let (transcript, failures) = (Transcript::default(), Mutex::default());
        Ok(Self { engine, setup, brief, transcript, failures })
    }

    pub fn failures(&self) -> MutexGuard<'_, Failures> {
        self.failures.lock().expect("no holder panics")
    }
}
