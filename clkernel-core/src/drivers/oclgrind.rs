//! The Oclgrind simulator.

use super::driver::{Driver, Variables};

pub struct Oclgrind;

impl Driver for Oclgrind {
    fn name(&self) -> &'static str {
        "Oclgrind"
    }

    fn variables(&self) -> Variables {
        Variables {
            prefixes: &["OCLGRIND_"],
            harmless: &[
                "OCLGRIND_CHECK_API",
                "OCLGRIND_DATA_RACES",
                "OCLGRIND_INST_COUNTS",
                "OCLGRIND_LOG",
                "OCLGRIND_MAX_ERRORS",
                "OCLGRIND_NUM_THREADS",
                "OCLGRIND_QUICK",
                "OCLGRIND_UNIFORM_WRITES",
                "OCLGRIND_UNINITIALIZED",
            ],
            watched: &["OCLGRIND_BUILD_OPTIONS"],
            ..Variables::default()
        }
    }

    fn builds_in_parallel(&self) -> bool {
        false
    }
}
