//! What one compiler made of one variant of one program.

use crate::workers::Outcome;
use clkernel_core::model::{Label, title};
use std::time::Duration;

/// Why a compiler is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A driver or an offline target is to make an entry.
    Entry,
    DriverCheck,
    /// Its errors are uncertain: clang does not know every vendor's built-ins.
    ClangCheck,
}

/// Where an outcome came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    Compiled(Duration),
    Store,
    Prebuilt,
}

pub struct Attempt {
    pub program: usize,
    /// Its index in the program's plan.
    pub variant: usize,
    pub label: Label,
    /// `cpu-haswell (PoCL 7.1)`, `clang 15`
    pub compiler: String,
    pub purpose: Purpose,
    pub outcome: Outcome,
    pub provenance: Provenance,
}

impl Attempt {
    /// `sum.cl [T=float]`
    pub fn title(&self) -> String {
        title(&self.label.program, &self.label.variant)
    }

    pub fn is_accepted(&self) -> bool {
        matches!(self.outcome, Outcome::Compiled { .. })
    }

    pub fn is_rejected(&self) -> bool {
        matches!(self.outcome, Outcome::Rejected { .. })
    }
}
