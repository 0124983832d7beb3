//! The calls that run a build, and how the script ends after an error.

use crate::builder::Build;
use crate::cargo::{Cargo, Package};
use crate::emit::embed;
use crate::error::Error;
use crate::{editor, pipeline};
use std::panic::Location;
use std::path::Path;

/// Compiles and embeds every `.cl` under `kernels/`, or under `src/` if there is no `kernels/`.
/// The same as `Build::new().compile()`.
#[track_caller]
pub fn compile() {
    Build::new().compile();
}

impl Build {
    /// Compiles and embeds. On an error, prints it and stops the build.
    #[track_caller]
    pub fn compile(&self) {
        let mut cargo = Cargo::default();
        match pipeline::run(self, Path::new(Location::caller().file()), &mut cargo) {
            Ok(()) => cargo.print(),
            Err(error) if goes_on_for_an_editor(&mut cargo) => {
                cargo.warn(error.to_string());
                cargo.print();
            }
            Err(error) => {
                // cargo shows a failed script's whole output, where directives would bury the error.
                cargo.print_warnings();
                eprintln!("{error}");
                std::process::exit(1);
            }
        }
    }

    /// Compiles and embeds, or returns the error. If the error is a compiler's, the programs are
    /// embedded all the same, so a build.rs may go on.
    #[track_caller]
    pub fn try_compile(&self) -> Result<(), Error> {
        let mut cargo = Cargo::default();
        let result = pipeline::run(self, Path::new(Location::caller().file()), &mut cargo);
        cargo.print();
        result
    }
}

/// In an editor's check the script must succeed, or rustc would not report the crate's own errors.
/// The variable is watched only after an error: a real build then runs the script again and
/// stops, while a sound crate is not rebuilt for it.
fn goes_on_for_an_editor(cargo: &mut Cargo) -> bool {
    cargo.env(editor::VARIABLE).as_deref() == Some("1")
        && Package::from_env().is_ok_and(|package| embed::accept_any_name(&package, cargo).is_ok())
}
