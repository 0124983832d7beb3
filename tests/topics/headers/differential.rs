//! On generated trees of headers, the text that a driver gets must preprocess to the same tokens
//! as the original files, whatever the device and the run-time defines.
//!
//! `HEADER_TREES=20000` tries more than the default, and `FIRST_TREE` skips ahead.

use super::trees;
use crate::records;
use clkernel_core::model::Setting;
use clkernel_tests::{Fixture, files_in, scratch};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The trees of one crate, and of one clang process.
const BATCH: u64 = 25;

struct Case {
    at_run_time: &'static [(&'static str, &'static str)],
    device: &'static [&'static str],
    /// Whether the device defines what looks like the program's own guard, so that an error is
    /// right too.
    may_fail: bool,
}

const CASES: [Case; 5] = [
    Case { at_run_time: &[], device: &[], may_fail: false },
    Case { at_run_time: &[("SETTING", "0")], device: &["-DDEVICE=2", "-DM0=1"], may_fail: false },
    Case { at_run_time: &[("SETTING", "2")], device: &["-D__DEVICE__=1"], may_fail: false },
    Case { at_run_time: &[("TUNED0", "1"), ("G1", "1")], device: &["-DDEVICE"], may_fail: false },
    Case { at_run_time: &[], device: &["-DTUNED1", "-DG1", "-DN=1"], may_fail: true },
];

#[derive(Debug, Default)]
struct Counts {
    equal: u64,
    failed_loudly: u64,
    invalid: u64,
}

#[test]
fn the_drivers_text_preprocesses_like_the_original_files() {
    let count = std::env::var("HEADER_TREES").map_or(4 * BATCH, |count| count.parse().unwrap());
    let standard =
        "format!(\"-cl-std={}\", std::env::var(\"STANDARD\").unwrap_or(\"CL1.2\".into()))";
    let calls =
        format!(r#".source_only().include("include").define("SETTING", 1).option({standard})"#);
    let fixture = Fixture::new("headers-differential", &calls);
    if count > 1000 {
        fixture.edit(
            "Cargo.toml",
            "[workspace]",
            "[profile.dev.package.clkernel-core]\nopt-level = 2\n[workspace]",
        );
    }
    fixture.kernel("a.cl", "", "1").build(&[]);
    let mut counts = Counts::default();
    let first: u64 = std::env::var("FIRST_TREE").map_or(0, |seed| seed.parse().unwrap());
    for batch in first / BATCH..(first + count) / BATCH {
        let standard = if batch % 4 == 3 { "CLC++" } else { "CL1.2" };
        compare(&fixture, batch * BATCH..(batch + 1) * BATCH, standard, &mut counts);
    }
    println!("{count} trees: {counts:?}");
    assert!(counts.equal > count * 4, "{counts:?}");
}

fn compare(fixture: &Fixture, seeds: std::ops::Range<u64>, standard: &str, counts: &mut Counts) {
    let (folder, out, elsewhere) = (scratch(), scratch(), scratch());
    let root = folder.path();
    seeds.for_each(|seed| trees::write(root, seed));
    let script = fixture.script(out.path(), &[]).env("CARGO_MANIFEST_DIR", root);
    let output = script.env("STANDARD", standard).env("CLKERNEL_DEVICES", "none").output();
    assert!(output.code == Some(0), "in {:?}: {}", folder.keep(), output.text);
    let records = records::records(out.path());
    let programs = records::programs(&records);
    assert_eq!(programs.len() as u64, BATCH);
    for file in files_in(root) {
        fs::write(&file, with_plain_spaces(&fs::read(&file).unwrap())).unwrap();
    }

    let names = || programs.iter().map(|program| &program.manifest.name);
    let originals: Vec<PathBuf> = names().map(|name| root.join("kernels").join(name)).collect();
    let texts: Vec<PathBuf> = names().map(|name| elsewhere.path().join(name)).collect();
    for case in &CASES {
        let defines =
            case.at_run_time.iter().map(|&(name, value)| Setting::define(name, value.into()));
        let defines: Vec<Setting> = defines.collect();
        for (program, path) in programs.iter().zip(&texts) {
            let flags = program.recipe_for(&defines, &Default::default()).unwrap().flags;
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let unit = program.unit(&flags).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            fs::write(path, with_plain_spaces(&unit.text)).unwrap();
        }
        let mut options = vec![format!("-cl-std={standard}")];
        options.extend(case.device.iter().map(|option| option.to_string()));
        let ours = preprocess(&texts, &options);
        options.push("-DSETTING=1".into());
        options.extend(case.at_run_time.iter().map(|(name, value)| format!("-D{name}={value}")));
        options
            .extend(["include", "kernels"].map(|path| format!("-I{}", root.join(path).display())));
        for ((ours, plain), name) in ours.iter().zip(preprocess(&originals, &options)).zip(names())
        {
            match (ours, &plain) {
                (_, Err(_)) => counts.invalid += 1,
                (Err(_), _) if case.may_fail => counts.failed_loudly += 1,
                _ if *ours == plain => counts.equal += 1,
                _ => {
                    let kept = (folder.keep(), elsewhere.keep());
                    panic!("{name} with {options:?}, in {kept:?}:\n{ours:?}\n{plain:?}");
                }
            }
        }
    }
}

/// With `-E`, and only then, clang takes no Unicode space for a space.
fn with_plain_spaces(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(['\u{a0}', '\u{2003}'], " ")
}

/// Each file's tokens, or its first error.
fn preprocess(files: &[PathBuf], options: &[String]) -> Vec<Result<String, String>> {
    // With both streams in one file, a tree's errors come ahead of its last token.
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut clang = Command::new("clang-15");
    clang.args(["-cc1", "-E", "-P", "-w", "-x", "cl", "-fno-caret-diagnostics"]);
    clang.stdout(log.as_file().try_clone().unwrap()).stderr(log.as_file().try_clone().unwrap());
    clang.args(options).args(files).status().expect("this test needs clang-15");
    let output = fs::read_to_string(log.path()).unwrap();
    let error = |text: &str| text.lines().find(|line| line.contains("error: ")).map(str::to_owned);
    let results: Vec<&str> = output.split_terminator(&format!("{}\n", trees::END)).collect();
    // After a fatal error, clang reports no other.
    if !output.contains("fatal error: ") && results.len() == files.len() {
        let result = |text: &str| error(text).map_or_else(|| Ok(comparable(text)), Err);
        return results.into_iter().map(result).collect();
    }
    match files.split_at(files.len() / 2) {
        ([], _) => vec![Err(error(&output).unwrap_or_default())],
        (first, second) => [preprocess(first, options), preprocess(second, options)].concat(),
    }
}

/// Without pragmas that have had their effect, and with a file's one name for each of its paths.
fn comparable(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("#pragma"));
    let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let piece = |piece: &str| match piece.rsplit('/').next() {
        Some(last) if last.ends_with(".h") || last.ends_with(".cl") => {
            last.replace("soft", "h").replace("hard", "h")
        }
        _ => piece.to_owned(),
    };
    text.split('"').map(piece).collect::<Vec<_>>().join("\"")
}
