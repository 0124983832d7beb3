//! The worker's side: the only code of a build that calls a driver.

use super::protocol::{DONE, MARK, REPLY_FILE, Reply, WORKER_VARIABLE, WorkerRequest};
use crate::drivers::amd;
use crate::drivers::nvidia::{self, NotAssembled};
use crate::workers::LocalDevice;
use clkernel_core::cl::{self, Context, Device, OwnedContext};
use clkernel_core::compile::{
    self, BuildFailure, DeviceCode, Executable, ExportError, Exporter, Refusal,
};
use clkernel_core::drivers::{self, Purpose};
use clkernel_core::installation::Listing;
use clkernel_core::model::{Code, Identity, Signature};
use clkernel_core::wire::{Blob, Wire};
use clkernel_core::{env, installation, os, query};
use std::io::{self, Read, Write};
use std::sync::{Arc, mpsc};

/// In a worker, serves requests and never returns. In any other process, does nothing.
pub fn serve_if_asked() {
    super::scratch::clean_up_if_asked();
    if env::os(WORKER_VARIABLE).is_none() {
        return;
    }
    let _ = cl::BEFORE_CALL.set(announce);
    let (sender, requests) = mpsc::channel();
    // On a thread of its own, so that a worker stuck in a driver still ends with its parent.
    std::thread::spawn(move || {
        while read_request().is_some_and(|request| sender.send(request).is_ok()) {}
        os::exit_at_once(0)
    });
    let mut server = Server::default();
    for request in requests {
        let reply = server.answer(request).unwrap_or_else(Reply::from);
        if let Err(error) = std::fs::write(REPLY_FILE, reply.encode()) {
            eprintln!("cannot write the worker's reply: {error}");
            break;
        }
        announce(DONE);
    }
    os::exit_at_once(1)
}

fn announce(step: &str) {
    // The newline in front ends whatever the driver left unfinished.
    let _ = io::stdout().write_all(format!("\n{MARK}{step}\n").as_bytes());
}

fn read_request() -> Option<WorkerRequest> {
    let mut len = [0; 8];
    io::stdin().read_exact(&mut len).ok()?;
    let mut bytes = Vec::new();
    io::stdin().take(u64::from_le_bytes(len)).read_to_end(&mut bytes).ok()?;
    WorkerRequest::decode(&bytes).ok()
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Call(#[from] cl::Error),
    #[error(transparent)]
    NoContext(cl::Error),
    #[error("the device is no longer listed")]
    Gone,
    #[error("{}", format!("{}\n{}", .0.error, .0.log).trim_end())]
    Build(BuildFailure),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        match error {
            Error::Build(failure) if failure.blames_the_program() => Self::Rejected(failure.log),
            Error::NoContext(error) => Self::NoContext(error.to_string()),
            error => Self::Failed(error.to_string()),
        }
    }
}

#[derive(Default)]
struct Server {
    /// Kept between requests: a driver's first compile in a context is its slowest.
    current: Option<(Arc<Identity>, Device, OwnedContext)>,
}

impl Server {
    fn answer(&mut self, request: WorkerRequest) -> Result<Reply, Error> {
        Ok(match request {
            WorkerRequest::List { is_offline } => {
                let Listing { devices, absences } = match is_offline {
                    true => Listing { devices: amd::devices(), absences: Vec::new() },
                    false => installation::list()?,
                };
                let devices = devices.into_iter().map(|device| describe(device, is_offline));
                Reply::Devices { devices: devices.collect::<Result<_, _>>()?, absences }
            }
            WorkerRequest::Assemble { ptx, capability } => {
                match nvidia::assemble(&ptx.0, capability, "") {
                    Err(why @ NotAssembled::Refused(_)) => Reply::Failed(why.to_string()),
                    code => Reply::Assembled(code.ok().map(Blob)),
                }
            }
            WorkerRequest::Build {
                device: ref identity,
                text,
                ref options,
                seed,
                architectures,
            } => {
                // A seed that is refused only means less specialised code.
                let _seed =
                    seed.map(|seed| self.load(identity, &seed, &[], options, Purpose::Recording));
                let (device, context) = self.open(identity)?;
                let program = &compile::from_source(context, &[device], &text.0, options)
                    .map_err(Error::Build)?;
                let exporter =
                    Exporter { program, built_for: &[device], device, identity, options };
                let mut export = match architectures.as_ref().map(|_| exporter.export(None)) {
                    Some(Err(ExportError::NoKernel)) => None,
                    export => export.transpose()?,
                };
                let remarks = export.as_mut().zip(architectures).map(|(export, wanted)| {
                    nvidia::complete(&mut export.codes, identity, options, &wanted)
                });
                Reply::Built {
                    log: program.log(device),
                    export,
                    remarks: remarks.unwrap_or_default(),
                }
            }
            WorkerRequest::Load { device, code, kernels, options } => {
                let executable =
                    self.load(&device, &code, &kernels, &options, Purpose::FastStart)?;
                kernels.iter().try_for_each(|kernel| executable.kernel(&kernel.name).map(drop))?;
                Reply::Loaded
            }
        })
    }

    fn open(&mut self, wanted: &Arc<Identity>) -> Result<(Device, Context), Error> {
        if let Some((identity, device, context)) = &self.current
            && identity == wanted
        {
            return Ok((*device, context.0));
        }
        let is_wanted =
            |device: &Device| query::identity(*device).is_ok_and(|identity| identity == *wanted);
        let present = installation::list()?.devices.into_iter().find(is_wanted);
        let device =
            present.or_else(|| amd::devices().into_iter().find(is_wanted)).ok_or(Error::Gone)?;
        let context = device.context().map_err(Error::NoContext)?;
        Ok((device, self.current.insert((wanted.clone(), device, context)).2.0))
    }

    fn load(
        &mut self,
        identity: &Arc<Identity>,
        code: &Code<'_>,
        kernels: &[Signature],
        options: &str,
        purpose: Purpose,
    ) -> Result<std::sync::Arc<Executable>, Error> {
        let (device, context) = self.open(identity)?;
        Ok(compile::from_code(
            context,
            &[DeviceCode { device, identity, code }],
            options,
            kernels,
            purpose,
        )?)
    }
}

fn describe(device: Device, is_offline: bool) -> Result<LocalDevice, cl::Error> {
    let identity = query::identity(device)?;
    let configuration = (drivers::of(&identity).configuration)(device).map(|it| it.file);
    let files = device.platform()?.library().into_iter().chain(configuration);
    let driver_files = files.filter_map(|file| file.into_os_string().into_string().ok()).collect();
    let (info, macros) = (query::info(device), query::macros(device));
    Ok(LocalDevice { identity, info, macros, driver_files, icd: None, is_offline })
}
