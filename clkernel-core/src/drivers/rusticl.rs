//! Mesa's rusticl.

use super::PLAIN;
use super::driver::{Driver, Variables};

pub static DRIVER: Driver = Driver {
    name: "rusticl",
    variables: Variables {
        prefixes: "RUSTICL_",
        harmless: "RUSTICL_ENABLE RUSTICL_DEBUG",
        watched: "RUSTICL_FEATURES RUSTICL_ENABLE LP_CL",
        ..PLAIN.variables
    },
    no_device_advice: "it lists none until RUSTICL_ENABLE names one, such as radeonsi, iris or llvmpipe",
    builds_in_parallel: false,
    // The versions of LLVM and of the kernel follow in brackets.
    hardware: |name| name.split(" (").next().unwrap_or(name),
    ..PLAIN
};
