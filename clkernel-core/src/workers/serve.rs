//! The worker's side: the only code of a build that calls a driver.

use super::protocol::{DONE, Listed, MARK, REPLY_FILE, Reply, Request, WORKER_VARIABLE};
use crate::cl::{self, Context, Device, OwnedContext};
use crate::compile::{self, BuildFailure, DeviceCode, Executable, ExportError, Exporter, Refusal};
use crate::drivers::amd::offline;
use crate::drivers::nvidia::assembler::{self, NotAssembled};
use crate::drivers::{Architectures, Purpose};
use crate::format::{self, Flaw};
use crate::installation::Listing;
use crate::model::entry::{Entry, Label};
use crate::model::identity::Identity;
use crate::model::target::Target;
use crate::wire::{Blob, Wire};
use crate::{env, installation, os, query};
use std::io::{self, Read, Write};
use std::sync::mpsc;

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

fn read_request() -> Option<Request> {
    let mut len = [0; 8];
    io::stdin().read_exact(&mut len).ok()?;
    let mut bytes = Vec::new();
    io::stdin().take(u64::from_le_bytes(len)).read_to_end(&mut bytes).ok()?;
    Request::decode(&bytes).ok()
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
    #[error("the worker's request is damaged: {0}")]
    Request(#[from] Flaw),
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        match error {
            Error::Build(failure) if failure.blames_the_program() => {
                Self::Rejected { log: failure.log }
            }
            Error::NoContext(error) => Self::NoContext { why: error.to_string() },
            error => Self::Failed { why: error.to_string() },
        }
    }
}

#[derive(Default)]
struct Server {
    /// Kept between requests: a driver's first compile in a context is its slowest.
    current: Option<(Identity, Device, OwnedContext)>,
}

impl Server {
    fn answer(&mut self, request: Request) -> Result<Reply, Error> {
        match request {
            Request::List => describe(installation::list()?),
            Request::ListOffline => {
                describe(Listing { devices: offline::devices(), absences: Vec::new() })
            }
            Request::Assemble { ptx, capability } => {
                Ok(match assembler::assemble(&ptx.0, capability, "") {
                    Ok(code) => Reply::Assembled { code: Blob(code) },
                    Err(NotAssembled::NoAssembler) => Reply::Assembled { code: Blob::default() },
                    Err(why) => Reply::Failed { why: why.to_string() },
                })
            }
            Request::Compile { label, text, options, seed, architectures } => {
                // A seed that is refused only means less specialised code.
                let seed = seed.as_ref().and_then(|seed| format::open_code(&seed.0, 0).ok());
                let _seed = seed.map(|seed| self.load(&seed, &options, Purpose::Recording));
                self.compile(format::peek_entry(&label.0)?.label, &text.0, &options, &architectures)
            }
            Request::Check { device, text, options } => {
                let (device, context) = self.open(&device)?;
                let built = compile::from_source(context, &[device], &text.0, &options);
                let log = built.map_err(Error::Build)?.log(device);
                Ok(Reply::Compiled { log, entry: None, remarks: Vec::new() })
            }
            Request::Load { entry, code, options } => {
                let entry = format::open_code(&entry.0, code)?;
                let executable = self.load(&entry, &options, Purpose::FastStart)?;
                entry
                    .kernels
                    .iter()
                    .try_for_each(|kernel| executable.kernel(&kernel.name).map(drop))?;
                Ok(Reply::Done)
            }
        }
    }

    fn open(&mut self, wanted: &Identity) -> Result<(Device, Context), Error> {
        if let Some((identity, device, context)) = &self.current
            && identity == wanted
        {
            return Ok((*device, context.0));
        }
        let is_wanted =
            |device: &Device| query::identity(*device).is_ok_and(|identity| identity == *wanted);
        let present = installation::list()?.devices.into_iter().find(is_wanted);
        let device = present
            .or_else(|| offline::devices().into_iter().find(is_wanted))
            .ok_or(Error::Gone)?;
        let context = device.context().map_err(Error::NoContext)?;
        Ok((device, self.current.insert((wanted.clone(), device, context)).2.0))
    }

    /// Loads an entry's first code.
    fn load(
        &mut self,
        entry: &Entry<'_>,
        options: &str,
        purpose: Purpose,
    ) -> Result<Executable, Error> {
        let (identity, code) =
            (identity_of(&entry.label)?, entry.codes.first().ok_or(Flaw::Missing)?);
        let (device, context) = self.open(identity)?;
        Ok(compile::from_code(
            context,
            &[DeviceCode { device, identity, code }],
            options,
            &entry.kernels,
            purpose,
        )?)
    }

    fn compile(
        &mut self,
        label: Label,
        text: &[u8],
        options: &str,
        architectures: &Architectures,
    ) -> Result<Reply, Error> {
        let identity = &identity_of(&label)?.clone();
        let (device, context) = self.open(identity)?;
        let program =
            compile::from_source(context, &[device], text, options).map_err(Error::Build)?;
        let exporter =
            Exporter { program: &program, built_for: &[device], device, identity, options };
        let made = match exporter.make_entry(label, None, architectures) {
            Err(ExportError::NoKernel) => None,
            made => Some(made?),
        };
        Ok(Reply::Compiled {
            log: program.log(device),
            remarks: made.iter().flat_map(|made| &made.remarks).map(ToString::to_string).collect(),
            entry: made.map(|made| Blob(format::seal_entry(&made.entry))),
        })
    }
}

fn identity_of(label: &Label) -> Result<&Identity, Flaw> {
    match &label.target {
        Target::Device(identity) => Ok(identity),
        Target::Portable(_) => Err(Flaw::Malformed),
    }
}

fn describe(listing: Listing) -> Result<Reply, Error> {
    let describe = |device| {
        let identity = query::identity(device)?;
        let files = query::driver_files(device, &identity).into_iter();
        let driver_files =
            files.filter_map(|file| file.into_os_string().into_string().ok()).collect();
        Ok(Listed {
            identity,
            info: query::info(device),
            macros: query::macros(device),
            driver_files,
        })
    };

    let devices = listing.devices.into_iter().map(describe).collect::<Result<_, Error>>()?;
    Ok(Reply::Devices { devices, absences: listing.absences })
}
