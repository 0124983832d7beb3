//! The workers of each device: reusing them, and having no more than the device bears.

use super::fault::Fault;
use super::process::{Worker, WorkerSetup};
use super::protocol::{Reply, WorkerRequest};
use clkernel_core::drivers;
use clkernel_core::model::Identity;
use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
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
    /// Offline devices, of which there are many, share the workers of `None`.
    workers: HashMap<Option<Arc<Identity>>, DeviceWorkers>,
    given_up: HashMap<Arc<Identity>, Fault>,
}

#[derive(Default)]
struct DeviceWorkers {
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
    pub fn give_up(&self, device: &Arc<Identity>, fault: Fault) {
        self.lock().given_up.insert(device.clone(), fault);
        self.changed.notify_all();
    }

    /// Asks an idle worker of this device, or a new one.
    pub fn ask(
        &self,
        device: &Arc<Identity>,
        setup: WorkerSetup<'_>,
        request: &WorkerRequest,
    ) -> Result<Reply, Fault> {
        let (workers, mut tries) = ((!setup.is_offline).then_some(device), 0);
        loop {
            let mut worker =
                self.take(device, workers)?.map_or_else(|| Worker::start(setup, self.timeout), Ok);
            let reply = worker
                .as_mut()
                .map_err(|fault| fault.clone())
                .and_then(|worker| worker.ask(request));
            let is_refused = matches!(reply, Err(Fault::NoContext(_)));
            // What a driver that exports its cache makes depends on its process's past.
            let is_reusable = reply.is_ok() && !drivers::of(device).compiles_at_launch;
            self.give_back(
                workers,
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
    fn take(
        &self,
        device: &Arc<Identity>,
        workers: Option<&Arc<Identity>>,
    ) -> Result<Option<Worker>, Fault> {
        let mut devices = self.lock();
        loop {
            if let Some(fault) = devices.given_up.get(device) {
                return Err(fault.clone());
            }
            let is_unlimited = workers.is_none_or(|it| it.is_cpu());
            let workers = devices.workers.entry(workers.cloned()).or_default();
            let limit = match (workers.is_exclusive, is_unlimited) {
                (true, _) => 1,
                (false, false) => MAX_ON_A_GPU,
                (false, true) => usize::MAX,
            };
            if !workers.idle.is_empty() || workers.busy < limit {
                workers.busy += 1;
                return Ok(workers.idle.pop());
            }
            devices = self.changed.wait(devices).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn give_back(
        &self,
        workers: Option<&Arc<Identity>>,
        worker: Option<Worker>,
        was_refused: bool,
    ) {
        let mut devices = self.lock();
        let workers = devices.workers.entry(workers.cloned()).or_default();
        workers.busy -= 1;
        workers.is_exclusive |= was_refused;
        workers.idle.extend(worker);
        self.changed.notify_all();
    }
}
