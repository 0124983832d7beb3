//! The Oclgrind simulator.

use super::PLAIN;
use super::driver::{Driver, Variables};

pub static DRIVER: Driver = Driver {
    name: "Oclgrind",
    variables: Variables {
        prefixes: "OCLGRIND_",
        harmless: "OCLGRIND_CHECK_API OCLGRIND_DATA_RACES OCLGRIND_INST_COUNTS OCLGRIND_LOG \
            OCLGRIND_MAX_ERRORS OCLGRIND_NUM_THREADS OCLGRIND_QUICK OCLGRIND_UNIFORM_WRITES \
            OCLGRIND_UNINITIALIZED",
        watched: "OCLGRIND_BUILD_OPTIONS",
        ..PLAIN.variables
    },
    builds_in_parallel: false,
    ..PLAIN
};
