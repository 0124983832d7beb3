//! Mesa's rusticl.

use super::driver::{Driver, Variables};

pub struct Rusticl;

impl Driver for Rusticl {
    fn name(&self) -> &'static str {
        "rusticl"
    }

    fn variables(&self) -> Variables {
        Variables {
            prefixes: &["RUSTICL_"],
            harmless: &["RUSTICL_ENABLE", "RUSTICL_DEBUG"],
            watched: &["RUSTICL_FEATURES", "RUSTICL_ENABLE", "LP_CL"],
            ..Variables::default()
        }
    }

    fn no_device_advice(&self) -> &'static str {
        "it lists none until RUSTICL_ENABLE names one, such as radeonsi, iris or llvmpipe"
    }

    fn builds_in_parallel(&self) -> bool {
        false
    }
}
