//! `inspect`: what an executable holds, and what each local device would load.

use crate::Failure;
use crate::devices::Local;
use crate::executable::{self, Contents};
use crate::output::{say, size, table};
use clkernel_core::choose::{Sharing, choose};
use clkernel_core::model::entry::{Entry, Label};
use clkernel_core::model::identity::Identity;
use clkernel_core::model::settings::{Setting, describe, title};
use clkernel_core::program::Program;
use clkernel_core::storage::cache::{Cache, Wishes};
use serde_json::json;
use std::path::Path;

struct Report<'a> {
    program: &'a Program<'a>,
    source_size: usize,
    variants: Vec<Variant<'a>>,
}

struct Variant<'a> {
    settings: &'a [Setting],
    entries: Vec<&'a (Entry<'a>, usize)>,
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
    let contents = Contents::scan(&bytes);
    let (programs, damage) = contents.programs(path)?;
    let devices: Vec<Identity> =
        Local::find()?.devices.into_iter().map(|found| found.identity).collect();
    let reports: Vec<Report<'_>> = programs
        .iter()
        .map(|program| report(program, &contents, &devices))
        .collect::<Result<_, _>>()?;
    if as_json {
        print_json(&reports, &damage);
    } else {
        print_tables(&reports);
    }
    if damage.is_empty() { Ok(()) } else { Err(executable::damaged(path, &damage).into()) }
}

fn report<'a>(
    program: &'a Program<'a>,
    contents: &'a Contents<'a>,
    devices: &[Identity],
) -> Result<Report<'a>, String> {
    let of_this_source =
        contents.entries.iter().filter(|(entry, _)| entry.label.source == program.manifest.source);
    let entries: Vec<_> = of_this_source
        .filter(|(entry, _)| program.gives(&entry.label.variant, &entry.label))
        .collect();
    let mut all: Vec<&[Setting]> = program.config.variants.iter().map(Vec::as_slice).collect();
    for (entry, _) in &entries {
        if !all.iter().any(|settings| program.gives(settings, &entry.label)) {
            all.push(&entry.label.variant);
        }
    }
    let labels: Vec<Label> = entries.iter().map(|(entry, _)| entry.label.clone()).collect();
    let variant = |settings: &'a [Setting]| {
        let mut entries: Vec<_> = entries
            .iter()
            .copied()
            .filter(|(entry, _)| program.gives(settings, &entry.label))
            .collect();
        entries.sort_by_key(|(entry, _)| entry.label.target.to_string());
        let loads = devices
            .iter()
            .map(|device| forecast(program, settings, &labels, device))
            .collect::<Result<_, _>>()?;
        Ok::<_, String>(Variant { settings, entries, loads })
    };
    Ok(Report {
        program,
        source_size: contents.source_size(program)?,
        variants: all.into_iter().map(variant).collect::<Result<_, _>>()?,
    })
}

fn forecast(
    program: &Program<'_>,
    settings: &[Setting],
    labels: &[Label],
    device: &Identity,
) -> Result<Forecast, String> {
    let label = program.recipe_for(settings, device)?.label;
    let choice = choose(label.input, device, labels, Sharing::of(program));
    let mut reasons = choice.why_not_exact;
    let cached = || Cache::open(&Wishes::DEFAULT).and_then(|cache| cache.get(label.key()));
    let origin = if choice.exact.is_some() {
        "embedded"
    } else if cached().map_err(|why| reasons.push(why)).is_ok() {
        "cache"
    } else if choice.portable.is_empty() {
        reasons.extend(choice.why_not_portable);
        "source"
    } else {
        "portable"
    };
    Ok(Forecast { device: device.to_string(), origin, reasons })
}

fn formats(entry: &Entry<'_>) -> Vec<String> {
    entry.codes.iter().map(|code| code.format.to_string()).collect()
}

fn print_tables(reports: &[Report<'_>]) {
    let mut held = vec![["CRATE", "PROGRAM", "FOR", "HOLDS", "SIZE"].map(String::from)];
    let mut loads = vec![["PROGRAM", "ON THIS MACHINE'S", "WOULD LOAD", "WHY"].map(String::from)];
    for Report { program, source_size, variants } in reports {
        let (package, name) = (&program.manifest.package, &program.manifest.name);
        held.push([
            package.clone(),
            name.clone(),
            "any device".into(),
            "source".into(),
            size(*source_size as u64),
        ]);
        for variant in variants {
            let name = title(name, variant.settings);
            for (entry, len) in &variant.entries {
                let recorded = if entry.label.recorded { ", recorded" } else { "" };
                let holds = formats(entry).join(", ") + recorded;
                held.push([
                    package.clone(),
                    name.clone(),
                    entry.label.target.to_string(),
                    holds,
                    size(*len as u64),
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
    table(&held);
    say("");
    if loads.len() > 1 {
        table(&loads)
    } else {
        say("This machine has no OpenCL device; `cargo-clkernel devices` says what to install.")
    }
}

fn print_json(reports: &[Report<'_>], damage: &[String]) {
    let entry = |(entry, len): &&(Entry<'_>, usize)| {
        json!({
            "key": entry.label.key().to_string(),
            "target": entry.label.target.to_string(),
            "formats": formats(entry),
            "recorded": entry.label.recorded,
            "bytes": len,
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
            "crate": report.program.manifest.package,
            "name": report.program.manifest.name,
            "source_bytes": report.source_size,
            "variants": report.variants.iter().map(variant).collect::<Vec<_>>(),
        })
    };
    say(format!(
        "{:#}",
        json!({ "programs": reports.iter().map(program).collect::<Vec<_>>(), "damage": damage })
    ));
}
