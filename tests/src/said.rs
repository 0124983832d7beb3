//! What a build script said, without cargo's own words.

use crate::Output;

/// A snapshot of the scripts' warnings, and then of the error that one stopped with.
pub fn said(build: &Output) -> String {
    let warnings = build.text.lines().filter_map(|line| {
        let (package, text) = line.strip_prefix("warning: ")?.split_once(": ")?;
        (package.contains('@') && !package.contains(' ')).then(|| format!("~ {text}\n"))
    });
    let stderr = build.text.split_once("--- stderr\n").map_or("", |(_, rest)| rest).lines();
    let error = stderr.skip_while(|line| !line.starts_with("  error"));
    let error = error.take_while(|line| line.is_empty() || line.starts_with("  "));
    let error = error.map(|line| format!("{}\n", line.get(2..).unwrap_or_default()));
    let text = warnings.chain(error).collect();
    let (code, stdout, calls, took) = (build.code, String::new(), Vec::new(), build.took);
    Output { code, stdout, text, calls, took }.snapshot()
}
