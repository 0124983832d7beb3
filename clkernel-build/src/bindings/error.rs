//! Why bindings could not be generated.

use crate::preprocess::PastLimit;
use clkernel_core::model::BadSetting;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[error("cannot generate bindings for {program}: {cause}")]
pub struct Failure {
    pub program: String,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Limit(#[from] PastLimit),
    #[error(transparent)]
    Setting(#[from] BadSetting),
    #[error("`bindings!` finds a program by its name as a relative path, and this name is none")]
    Name,
    #[error(
        "`.extern_type` takes the path of a Rust type, such as `geo::Point`, and {0:?} is none"
    )]
    ExternPath(String),
    #[error("`.extern_type({0:?}, ..)` names no struct, union or enum that the bindings have")]
    ExternName(String),

    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
}

impl Cause {
    pub fn of(self, program: &str) -> Failure {
        Failure { program: program.to_owned(), cause: self }
    }
}
