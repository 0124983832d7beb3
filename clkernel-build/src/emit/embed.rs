//! Writing the records, and the Rust that `program!` includes.
//!
//! Every file but the index is named by its content. So rustc sees each change, an unchanged
//! file is not rewritten, and no text of the user's is ever part of a path.

use crate::Error;
use crate::cargo::{Cargo, Package};
use clkernel_core::digest::{Digest, Id};
use clkernel_core::format;
use clkernel_core::format::envelope;
use clkernel_core::model::target::{Family, Target};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

/// Below `OUT_DIR`.
const FOLDER: &str = "clkernel-embedded";
const INDEX: &str = "index.rs";
/// `include_bytes_plus` makes a token of every word, which is slow past this many bytes.
const MAX_WORDS_LEN: usize = 64 << 10;

/// What to embed for one program.
pub struct Output<'a> {
    pub name: &'a str,
    /// Its manifest, then its entries.
    pub front: Vec<&'a [u8]>,
    pub own: &'a [Id],
    pub shared: &'a [Id],
}

/// All that this process has generated, since a build.rs may call `compile` more than once.
static GENERATED: Mutex<Generated> = Mutex::new(Generated {
    programs: BTreeMap::new(),
    refused: BTreeMap::new(),
    shared: BTreeSet::new(),
    files: BTreeSet::new(),
});

struct Generated {
    /// Each program's file, and the expressions of its manifest and entries.
    programs: BTreeMap<String, (String, String)>,
    refused: BTreeMap<String, String>,
    /// The expressions of all other records.
    shared: BTreeSet<String>,
    files: BTreeSet<String>,
}

pub fn generate(
    outputs: &[Output<'_>],
    records: &HashMap<Id, Vec<u8>>,
    refused: BTreeMap<String, String>,
    package: &Package,
    cargo: &mut Cargo,
) -> Result<(), Error> {
    let mut generated = GENERATED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    if let Some(twice) = outputs.iter().find(|output| generated.programs.contains_key(output.name))
    {
        return Err(Error::new(format!(
            "two calls of `compile` both have a program named {:?}",
            twice.name
        )));
    }
    generated.refused.extend(refused);
    let folder = package.out_dir.join(FOLDER);
    let mut writer = Writer {
        folder: folder.clone(),
        generated: &mut generated,
        words_work: package.is_little_endian,
    };
    writer
        .write_all(outputs, records)
        .map_err(|error| Error::new(format!("cannot write to {}: {error}", folder.display())))?;
    cargo.set_rustc_env("CLKERNEL_GENERATED", &format!("/{FOLDER}/{INDEX}"));
    Ok(())
}

struct Writer<'a> {
    folder: PathBuf,
    generated: &'a mut Generated,
    words_work: bool,
}

impl Writer<'_> {
    fn write_all(
        &mut self,
        outputs: &[Output<'_>],
        records: &HashMap<Id, Vec<u8>>,
    ) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut written: HashMap<Id, String> = HashMap::new();
        for output in outputs {
            let front = output
                .front
                .iter()
                .map(|record| self.record(record))
                .collect::<io::Result<String>>()?;
            let mut lists = [String::new(), String::new()];
            for (list, ids) in lists.iter_mut().zip([output.own, output.shared]) {
                for id in ids {
                    if !written.contains_key(id) {
                        written.insert(*id, self.record(&records[id])?);
                    }
                    list.push_str(&written[id]);
                }
            }
            let file = self
                .rust(&format!("&[\n&[\n{front}],\n&[\n{}],\n&[\n{}],\n]\n", lists[0], lists[1]))?;
            self.generated.programs.insert(output.name.to_owned(), (file, front));
        }
        self.generated.shared.extend(written.into_values());
        let fronts: String =
            self.generated.programs.values().map(|(_, front)| front.as_str()).collect();
        let shared: String = self.generated.shared.iter().map(String::as_str).collect();
        let catalog = self.rust(&format!("&[\n&[\n{fronts}],\n&[\n{shared}],\n]\n"))?;
        self.file(INDEX.to_owned(), self.index(&catalog).as_bytes())?;

        let is_current = |path: &Path| {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| self.generated.files.contains(name))
        };
        let listed = fs::read_dir(&self.folder)?.flatten().map(|found| found.path());
        listed.filter(|path| !is_current(path)).try_for_each(fs::remove_file)
    }

    fn file(&mut self, name: String, bytes: &[u8]) -> io::Result<String> {
        let path = self.folder.join(&name);
        if fs::read(&path).ok().as_deref() != Some(bytes) {
            fs::write(&path, bytes)?;
        }
        self.generated.files.insert(name.clone());
        Ok(name)
    }

    fn rust(&mut self, code: &str) -> io::Result<String> {
        self.file(
            format!("{:.24}.rs", Digest::of_bytes(&[code.as_bytes()]).to_string()),
            code.as_bytes(),
        )
    }

    /// Writes a record, and returns a list item that includes it.
    fn record(&mut self, bytes: &[u8]) -> io::Result<String> {
        let id: String = envelope::id_of(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        // Entries have the extension of prebuilt ones, which they can serve as.
        let extension = if format::peek_entry(bytes).is_ok() {
            clkernel_core::storage::prebuilt::EXTENSION
        } else {
            "bin"
        };
        let name = self.file(format!("{id}.{extension}"), bytes)?;
        let is_spirv = format::peek_entry(bytes).is_ok_and(|entry| {
            matches!(entry.label.target, Target::Portable(Family::SpirV { .. }))
        });
        // That macro takes a whole path and reads no escapes. Without it, the runtime copies.
        let path = self.folder.join(&name).into_os_string().into_string().ok();
        Ok(
            match path.filter(|path| {
                is_spirv && self.words_work && bytes.len() <= MAX_WORDS_LEN && is_plain(path)
            }) {
                Some(path) => format!(
                    "private::words_as_bytes(&private::include_words!(\"{path}\" as u32le)),\n"
                ),
                None => format!("::core::include_bytes!(\"{name}\"),\n"),
            },
        )
    }

    /// The macro that maps a name to its records.
    fn index(&self, catalog: &str) -> String {
        let include = |file: &str| {
            format!(
                "::core::include!(::core::concat!(::core::env!(\"OUT_DIR\"), \"/{FOLDER}/{file}\"))"
            )
        };
        let Generated { programs, refused, .. } = &*self.generated;
        let mut code =
            String::from("// Generated by clkernel-build.\nmacro_rules! __clkernel_lookup {\n");
        for (name, (file, _)) in programs {
            let _ = writeln!(code, "    ({}) => {{ {} }};", literal(name), include(file));
        }
        for (name, why) in refused {
            let _ =
                writeln!(code, "    ({}) => {{ ::core::compile_error!({why:?}) }};", literal(name));
        }
        let names: Vec<String> = programs.keys().map(|name| literal(name)).collect();
        let real = match &names[..] {
            [] => "; build.rs found no .cl file".to_owned(),
            _ => format!("; write one of these, as a plain string literal: {}", names.join(", ")),
        };
        let _ = writeln!(code, "    (..) => {{ {} }};", include(catalog));
        let _ = writeln!(
            code,
            "    ($name:tt) => {{ ::core::compile_error!(::core::concat!(\
             \"no OpenCL program is named \", ::core::stringify!($name), {real:?})) }};\n}}"
        );
        code
    }
}

fn is_plain(path: &str) -> bool {
    path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c))
}

/// `name` as a user would type it. A macro compares literals by their spelling, so letters that
/// `{:?}` would escape, such as combining accents, stay as they are.
pub fn literal(name: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spell = |c: char| {
        if c.is_control() || c == '"' || c == '\\' || is_bidi(c) {
            c.escape_debug().to_string()
        } else {
            c.to_string()
        }
    };
    format!("\"{}\"", name.chars().map(spell).collect::<String>())
}
