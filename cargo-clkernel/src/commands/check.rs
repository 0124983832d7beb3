//! `check`: cargo's JSON messages, and among them those of the kernels' compilers.
//!
//! A build script cannot add to cargo's JSON, so it leaves its messages in its `OUT_DIR`.

use crate::failure::Failure;
use clkernel_build::editor;
use clkernel_core::diagnostic::{Diagnostic, Severity};
use clkernel_core::env;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn run(arguments: &[OsString]) -> Result<(), Failure> {
    let (subcommand, arguments) = match arguments {
        [first, rest @ ..] if first == "clippy" => ("clippy", rest),
        all => ("check", all),
    };
    let has_format =
        arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--message-format"));
    let cargo = env::path("CARGO").unwrap_or_else(|| "cargo".into());
    let mut child = Command::new(&cargo)
        .arg(subcommand)
        .args((!has_format).then_some("--message-format=json"))
        .args(arguments)
        .env(editor::VARIABLE, "1")
        .stdout(Stdio::piped())
        .spawn()
        .map_err(Failure::cannot("run", &cargo))?;

    let print = |line: &str| writeln!(std::io::stdout(), "{line}").map_err(Failure::Output);
    let (mut scripts, mut has_errors) = (HashMap::new(), false);
    for line in child.stdout.take().into_iter().flat_map(|pipe| BufReader::new(pipe).lines()) {
        let line = line.map_err(Failure::cannot("read the output of", &cargo))?;
        let mut event: Value = serde_json::from_str(&line).unwrap_or_default();
        let package = event["package_id"].to_string();
        match event["reason"].as_str() {
            Some("compiler-artifact") if event["target"]["kind"][0] == "custom-build" => {
                scripts.insert(package, event);
            }
            Some("build-script-executed") => {
                let script = scripts.get(&package).unwrap_or(&Value::Null);
                let out_dir = event["out_dir"].as_str().map(Path::new);
                for diagnostic in out_dir.map(editor::read).unwrap_or_default() {
                    has_errors |= diagnostic.severity == Severity::Error;
                    print(&compiler_message(&diagnostic, script).to_string())?;
                }
            }
            Some("build-finished") if has_errors => {
                event["success"] = false.into();
                print(&event.to_string())?;
                continue;
            }
            _ => {}
        }
        print(&line)?;
    }
    let status = child.wait().map_err(Failure::cannot("run", &cargo))?;
    if status.success() && !has_errors { Ok(()) } else { Err(Failure::CheckFailed) }
}

/// A message as cargo would pass on rustc's. `script` is the build script's artifact.
fn compiler_message(diagnostic: &Diagnostic, script: &Value) -> Value {
    let span = |file: &str, line: u32, column: u32| {
        json!({
            "file_name": file, "line_start": line, "line_end": line,
            "column_start": column, "column_end": column + 1, "byte_start": 0, "byte_end": 0,
            "is_primary": true, "text": [], "label": null, "expansion": null,
            "suggested_replacement": null, "suggestion_applicability": null,
        })
    };
    let span = match &diagnostic.location {
        Some(at) => span(&at.place.file, at.place.line, at.column),
        // An editor drops a message that points nowhere.
        None => span(script["target"]["src_path"].as_str().unwrap_or("build.rs"), 1, 1),
    };
    let level = diagnostic.severity.word();
    json!({
        "reason": "compiler-message",
        "package_id": script["package_id"],
        "manifest_path": script["manifest_path"],
        "target": script["target"],
        "message": {
            "$message_type": "diagnostic", "level": level, "message": diagnostic.message,
            "code": null, "spans": [span], "children": [], "rendered": format!("{diagnostic}\n"),
        },
    })
}
