//! `inspect`: what an executable holds, and what each local device would load.

use crate::executable;
use crate::failure::{Damage, Failure};
use crate::machine::Machine;
use crate::output::{say, size, table};
use cargo_clkernel::scan::{self, Contents, FoundEntry};
use clkernel_build::workers::LocalDevice;
use clkernel_core::choose::{self, Step, Wanted};
use clkernel_core::digest::Digest;
use clkernel_core::format;
use clkernel_core::model::{BadSetting, CodeKind, Flags, Setting, Summary, describe, title};
use clkernel_core::program::EmbeddedProgram;
use clkernel_core::storage::{Cache, CacheConfig};
use serde_json::json;
use std::collections::HashMap;
use std::path::Path;

struct Report<'a> {
    program: &'a EmbeddedProgram<'a>,
    source_size: usize,
    variants: Vec<Variant<'a>>,
}

struct Variant<'a> {
    settings: &'a [Setting],
    entries: Vec<&'a FoundEntry<'a>>,
    loads: Vec<Forecast>,
}

/// What one local device would load.
struct Forecast {
    device: String,
    origin: &'static str,
    reasons: Vec<String>,
}

pub fn run(path: &Path, as_json: bool) -> Result<(), Failure> {
    let bytes = executable::read(path)?;
    let contents = scan::scan(&bytes);
    let (programs, damage) = executable::programs(&contents, path)?;
    let devices = Machine::find()?.devices;
    let mut by_source: HashMap<Digest, Vec<&FoundEntry<'_>>> = HashMap::new();
    contents
        .entries
        .iter()
        .for_each(|entry| by_source.entry(entry.summary.label.source).or_default().push(entry));
    let report = |program| report(program, &contents, &by_source, &devices);
    let reports: Vec<Report<'_>> = programs.iter().map(report).collect::<Result<_, _>>()?;
    if as_json { print_json(&reports, &damage) } else { print_tables(&reports) }?;
    if damage.is_empty() { Ok(()) } else { Err(Failure::Damaged(path.to_owned(), damage)) }
}

fn report<'a>(
    program: &'a EmbeddedProgram<'a>,
    contents: &Contents<'_>,
    by_source: &HashMap<Digest, Vec<&'a FoundEntry<'a>>>,
    devices: &[LocalDevice],
) -> Result<Report<'a>, BadSetting> {
    let mut entries = by_source.get(&program.manifest.source).cloned().unwrap_or_default();
    entries.retain(|entry| program.gives(&entry.summary.label.variant, &entry.summary.label));
    entries.sort_by_cached_key(|entry| entry.summary.label.target.to_string());
    let summaries: Vec<Summary> = entries.iter().map(|entry| entry.summary.clone()).collect();

    let planned = program.config.variants.iter().map(|settings| (settings, None));
    let (mut variants, mut places) = (Vec::new(), HashMap::new());
    for (settings, entry) in
        planned.chain(entries.iter().map(|&entry| (&entry.summary.label.variant, Some(entry))))
    {
        let mut flags = Flags::resolve(program.config.settings.iter().chain(settings), |_| true)?
            .without_repeats();
        flags.assertions = None;
        let place = *places.entry(flags).or_insert(variants.len());
        if place == variants.len() {
            let loads =
                devices.iter().map(|device| forecast(program, settings, &summaries, device));
            variants.push(Variant {
                settings,
                entries: Vec::new(),
                loads: loads.collect::<Result<_, _>>()?,
            });
        }
        variants[place].entries.extend(entry);
    }
    Ok(Report {
        program,
        source_size: executable::source_size(contents, program).unwrap_or(0),
        variants,
    })
}

/// Follows the plan that a load would, up to its first candidate.
fn forecast(
    program: &EmbeddedProgram<'_>,
    settings: &[Setting],
    entries: &[Summary],
    LocalDevice { identity: device, macros, .. }: &LocalDevice,
) -> Result<Forecast, BadSetting> {
    let (recipe, config) = (&program.recipe_for(settings, device)?, &program.config);
    let request = Wanted {
        recipe,
        device,
        config,
        questions: &program.manifest.device_questions,
        macros: &|| macros.clone(),
        is_alone: true,
    };
    let (mut origin, mut reasons) = ("source", Vec::new());
    for step in choose::plan(&request, entries) {
        let found = match step {
            Step::Exact { .. } => Ok("embedded"),
            Step::Portable { .. } => Ok("portable"),
            Step::Miss(miss) => Err(miss.to_string()),
            Step::Cache(label) => {
                let cached = Cache::open(&CacheConfig::DEFAULT).and_then(|cache| cache.get(&label));
                cached.map(|_| "cache").map_err(|why| why.to_string())
            }
        };
        match found {
            Ok(found) => {
                origin = found;
                break;
            }
            Err(reason) if !reasons.contains(&reason) => reasons.push(reason),
            Err(_) => {}
        }
    }
    Ok(Forecast { device: device.to_string(), origin, reasons })
}

fn formats(entry: &FoundEntry<'_>) -> Vec<String> {
    let name = |code: &CodeKind| match &code.architecture {
        Some(architecture) => format!("{} for {architecture}", code.format),
        None => code.format.to_string(),
    };
    entry.summary.codes.iter().map(name).collect()
}

fn package<'a>(program: &'a EmbeddedProgram<'_>) -> &'a str {
    program.manifest.package.as_ref().map_or("-", |package| &package.name)
}

fn print_tables(reports: &[Report<'_>]) -> Result<(), Failure> {
    let mut held = vec![["CRATE", "PROGRAM", "FOR", "HOLDS", "SIZE"].map(String::from)];
    let mut loads = vec![["PROGRAM", "ON THIS MACHINE'S", "WOULD LOAD", "WHY"].map(String::from)];
    for Report { program, source_size, variants } in reports {
        let (package, name) = (package(program).to_owned(), &program.manifest.name);
        held.push([
            package.clone(),
            name.clone(),
            "any device".into(),
            "source".into(),
            size(*source_size as u64),
        ]);
        for variant in variants {
            let name = title(name, variant.settings);
            for entry in &variant.entries {
                let recorded = if entry.summary.label.recorded { ", recorded" } else { "" };
                let holds = formats(entry).join(", ") + recorded;
                held.push([
                    package.clone(),
                    name.clone(),
                    entry.summary.label.target.to_string(),
                    holds,
                    size(entry.bytes.len() as u64),
                ]);
            }
            if variant.entries.is_empty() && !variant.settings.is_empty() {
                held.push([
                    package.clone(),
                    name.clone(),
                    "-".into(),
                    "no binary".into(),
                    "-".into(),
                ]);
            }
            for Forecast { device, origin, reasons } in &variant.loads {
                let why = if reasons.is_empty() {
                    "made for this device and driver".to_owned()
                } else {
                    reasons.join("; ")
                };
                loads.push([name.clone(), device.clone(), (*origin).to_owned(), why]);
            }
        }
    }
    table(&held)?;
    say("")?;
    if loads.len() > 1 {
        table(&loads)
    } else {
        say("This machine has no OpenCL device; `cargo-clkernel devices` says what to install.")
    }
}

fn print_json(reports: &[Report<'_>], damage: &[Damage]) -> Result<(), Failure> {
    let entry = |entry: &&FoundEntry<'_>| {
        json!({
            "key": format::key(&entry.summary.label).to_string(),
            "target": entry.summary.label.target.to_string(),
            "formats": formats(entry),
            "recorded": entry.summary.label.recorded,
            "bytes": entry.bytes.len(),
            "kernels": entry.kernels.iter().map(ToString::to_string).collect::<Vec<_>>(),
        })
    };
    let load = |load: &Forecast| json!({ "device": load.device, "origin": load.origin, "reasons": load.reasons });
    let variant = |variant: &Variant<'_>| {
        json!({
            "settings": describe(variant.settings),
            "entries": variant.entries.iter().map(entry).collect::<Vec<_>>(),
            "would_load": variant.loads.iter().map(load).collect::<Vec<_>>(),
        })
    };
    let program = |report: &Report<'_>| {
        json!({
            "crate": package(report.program),
            "name": report.program.manifest.name,
            "source_bytes": report.source_size,
            "variants": report.variants.iter().map(variant).collect::<Vec<_>>(),
        })
    };
    let damage: Vec<String> = damage.iter().map(ToString::to_string).collect();
    say(format!(
        "{:#}",
        json!({ "programs": reports.iter().map(program).collect::<Vec<_>>(), "damage": damage })
    ))
}
