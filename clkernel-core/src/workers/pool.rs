//! The workers of each device: reusing them, and having no more than the device bears.

use super::fault::Fault;
use super::process::{Surroundings, Worker};
use super::protocol::{Reply, Request};
use crate::drivers;
use crate::model::identity::Identity;
use std::collections::HashMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A worker is replaced after this many requests, because compilers leak.
const MAX_REQUESTS: usize = 64;
/// Each context takes hundreds of megabytes of a card's memory.
const MAX_ON_A_GPU: usize = 4;
/// A card in exclusive mode gives one context at a time, and another build script may hold it.
const CONTEXT_TRIES: u32 = 8;
const CONTEXT_PAUSE: Duration = Duration::from_millis(250);

pub struct Pool {
    timeout: Duration,
    devices: Mutex<Devices>,
    changed: Condvar,
}

#[derive(Default)]
struct Devices {
    /// Offline devices, of which there are many, share the crew of `None`.
    crews: HashMap<Option<Identity>, Crew>,
    given_up: HashMap<Identity, Fault>,
}

#[derive(Default)]
struct Crew {
    idle: Vec<Worker>,
    busy: usize,
    /// Set once the device has refused a context.
    is_exclusive: bool,
}

impl Pool {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, devices: Mutex::default(), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Devices> {
        self.devices.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has every later request for this device fail at once.
    pub fn give_up(&self, device: &Identity, fault: Fault) {
        self.lock().given_up.insert(device.clone(), fault);
        self.changed.notify_all();
    }

    /// Asks an idle worker of this device, or a new one.
    pub fn ask(
        &self,
        device: &Identity,
        surroundings: Surroundings<'_>,
        request: &Request,
    ) -> Result<Reply, Fault> {
        let (crew, mut tries) = ((!surroundings.is_offline).then_some(device), 0);
        loop {
            let mut worker = self
                .take(device, crew)?
                .map_or_else(|| Worker::start(surroundings, self.timeout), Ok);
            let reply = worker
                .as_mut()
                .map_err(|fault| fault.clone())
                .and_then(|worker| worker.ask(request));
            let is_refused = matches!(reply, Err(Fault::NoContext(_)));
            // What a driver that exports its cache makes depends on its process's past.
            let is_reusable = reply.is_ok() && !drivers::of(device).exports_its_cache();
            self.give_back(
                crew,
                worker.ok().filter(|it| is_reusable && it.served < MAX_REQUESTS),
                is_refused,
            );
            tries += 1;
            if !is_refused || tries == CONTEXT_TRIES {
                return reply;
            }
            std::thread::sleep(CONTEXT_PAUSE * (tries - 1));
        }
    }

    /// Waits for an idle worker, or for leave to start one.
    fn take(&self, device: &Identity, crew: Option<&Identity>) -> Result<Option<Worker>, Fault> {
        let mut devices = self.lock();
        loop {
            if let Some(fault) = devices.given_up.get(device) {
                return Err(fault.clone());
            }
            let is_unlimited = crew.is_none_or(Identity::is_cpu);
            let crew = devices.crews.entry(crew.cloned()).or_default();
            let limit = match (crew.is_exclusive, is_unlimited) {
                (true, _) => 1,
                (false, false) => MAX_ON_A_GPU,
                (false, true) => usize::MAX,
            };
            if !crew.idle.is_empty() || crew.busy < limit {
                crew.busy += 1;
                return Ok(crew.idle.pop());
            }
            devices = self.changed.wait(devices).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn give_back(&self, crew: Option<&Identity>, worker: Option<Worker>, was_refused: bool) {
        let mut devices = self.lock();
        let crew = devices.crews.entry(crew.cloned()).or_default();
        crew.busy -= 1;
        crew.is_exclusive |= was_refused;
        crew.idle.extend(worker);
        self.changed.notify_all();
    }
}
