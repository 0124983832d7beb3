//! The worker's side: the only code of a build that calls a driver.

use super::protocol::{DONE, MARK, REPLY_FILE, Reply, Request, WORKER_VARIABLE};
use crate::cl::{self, Context, Device, OwnedContext};
use crate::compile;
use crate::model::entry::Code;
use crate::model::identity::Identity;
use crate::wire::Wire;
use cl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use std::io::{self, Read, Write};
use std::sync::mpsc;

/// In a worker, serves requests and never returns. In any other process, does nothing.
pub fn serve_if_asked() {
    if std::env::var_os(WORKER_VARIABLE).is_none() {
        return;
    }
    let _ = cl::BEFORE_CALL.set(announce);
    let (sender, requests) = mpsc::channel();
    // On a thread of its own, so that a worker stuck in a driver still ends with its parent.
    std::thread::spawn(move || {
        while read_request().is_some_and(|request| sender.send(request).is_ok()) {}
        std::process::exit(0);
    });
    let mut server = Server::default();
    for request in requests {
        let reply = server.answer(request).unwrap_or_else(|why| Reply::Failed { why });
        if let Err(error) = std::fs::write(REPLY_FILE, reply.encode()) {
            eprintln!("cannot write the worker's reply: {error}");
            break;
        }
        announce(DONE);
    }
    std::process::exit(1);
}

fn announce(step: &str) {
    // The newline in front ends whatever the driver left unfinished.
    let _ = io::stdout().write_all(format!("\n{MARK}{step}\n").as_bytes());
}

fn read_request() -> Option<Request> {
    let mut len = [0; 8];
    io::stdin().read_exact(&mut len).ok()?;
    let mut bytes = Vec::new();
    io::stdin().take(u64::from_le_bytes(len)).read_to_end(&mut bytes).ok()?;
    Request::decode(&bytes).ok()
}

#[derive(Default)]
struct Server {
    /// Kept between requests: a driver's first compile in a context is its slowest.
    current: Option<(Identity, Device, OwnedContext)>,
}

impl Server {
    fn answer(&mut self, request: Request) -> Result<Reply, String> {
        match request {
            Request::Probe => Ok(Reply::Devices {
                devices: identities()?.into_iter().map(|(_, identity)| identity).collect(),
            }),
            Request::Compile { device, text, options, seed } => {
                self.compile(&device, &text.0, &options, seed)
            }
            Request::Load { device, code, options, kernels } => {
                let (device, context) = self.open(&device)?;
                let program = compile::from_code(context, &[(device, &code)], &options, &kernels)?;
                for kernel in &kernels {
                    program.kernel(&kernel.name).map_err(|error| error.to_string())?;
                }
                Ok(Reply::Loaded)
            }
        }
    }

    fn open(&mut self, wanted: &Identity) -> Result<(Device, Context), String> {
        if let Some((identity, device, context)) = &self.current
            && identity == wanted
        {
            return Ok((*device, context.0));
        }
        let found = identities()?.into_iter().find(|(_, identity)| identity == wanted);
        let (device, identity) = found.ok_or("the device is no longer listed")?;
        let (_, _, context) = self.current.insert((
            identity,
            device,
            device.context().map_err(|error| error.to_string())?,
        ));
        Ok((device, context.0))
    }

    fn compile(
        &mut self,
        identity: &Identity,
        text: &[u8],
        options: &str,
        seed: Option<Code<'_>>,
    ) -> Result<Reply, String> {
        let (device, context) = self.open(identity)?;
        // A seed that is refused only means fewer launch shapes.
        let _seed = seed.map(|seed| compile::from_code(context, &[(device, &seed)], options, &[]));
        let program = match compile::from_source(context, &[device], text, options) {
            Ok(program) => program,
            Err(failure) if failure.is_the_programs() => {
                return Ok(Reply::Rejected { log: failure.log });
            }
            Err(failure) => return Err(failure.error.to_string()),
        };
        let kernels = compile::signatures(&program, device).map_err(|error| error.to_string())?;
        let codes = if kernels.is_empty() {
            Vec::new()
        } else {
            compile::export(&program, &[device], device, identity, options)?
        };
        let max_work_group_size =
            device.number(cl3::device::CL_DEVICE_MAX_WORK_GROUP_SIZE).unwrap_or(0);
        Ok(Reply::Compiled { log: program.log(device), kernels, codes, max_work_group_size })
    }
}

fn identities() -> Result<Vec<(Device, Identity)>, String> {
    let devices = match cl::all_devices() {
        Err(cl::Error { code: DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR, .. }) => {
            Vec::new()
        }
        devices => devices.map_err(|error| error.to_string())?,
    };
    devices
        .into_iter()
        .map(|device| Ok((device, Identity::of(device).map_err(|error| error.to_string())?)))
        .collect()
}
