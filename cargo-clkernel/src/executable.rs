//! The programs in an executable.

use crate::failure::{Damage, Failure};
use cargo_clkernel::scan::Contents;
use clkernel_core::model::FileRef;
use clkernel_core::program::{EmbeddedProgram, paste};
use std::path::Path;
use std::{fs, io};

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("it is not a plain file")),
    });
    read.map_err(Failure::cannot("read", path))
}

/// The whole programs, sorted, and the damage. It is an error if there is no program.
pub fn programs<'a>(
    contents: &'a Contents<'_>,
    path: &Path,
) -> Result<(Vec<EmbeddedProgram<'a>>, Vec<Damage>), Failure> {
    let mut damage: Vec<Damage> = contents.damage.iter().copied().map(Damage::Record).collect();
    let mut programs = Vec::new();
    for manifest in &contents.manifests {
        let program = EmbeddedProgram::open(manifest, &contents.records, Some(paste))
            .map_err(Damage::Settings);
        match program.and_then(|program| source_size(contents, &program).map(|_| program)) {
            Ok(program) => programs.push(program),
            Err(why) => damage.push(why),
        }
    }
    programs
        .sort_by_key(|program| (program.manifest.package.clone(), program.manifest.name.clone()));
    match (programs.is_empty(), damage.is_empty()) {
        (false, _) => Ok((programs, damage)),
        (true, false) => Err(Failure::Damaged(path.to_owned(), damage)),
        (true, true) => Err(Failure::NoProgram(path.to_owned())),
    }
}

/// The programs, unless any part of the executable is damaged.
pub fn sound_programs<'a>(
    contents: &'a Contents<'_>,
    path: &Path,
) -> Result<Vec<EmbeddedProgram<'a>>, Failure> {
    let (programs, damage) = programs(contents, path)?;
    if damage.is_empty() { Ok(programs) } else { Err(Failure::Damaged(path.to_owned(), damage)) }
}

/// The stored size of a program's files, shared headers included.
pub fn source_size(
    contents: &Contents<'_>,
    program: &EmbeddedProgram<'_>,
) -> Result<usize, Damage> {
    let name = &program.manifest.name;
    let headers = program.headers().map_err(|flaw| Damage::Headers(name.clone(), flaw))?;
    let size = |file: &FileRef| {
        let record = contents.records.get(&file.text);
        record
            .map(|bytes| bytes.len())
            .ok_or_else(|| Damage::File { program: name.clone(), file: file.name.clone() })
    };
    program.manifest.roots.iter().chain(&headers.files).map(size).sum()
}
