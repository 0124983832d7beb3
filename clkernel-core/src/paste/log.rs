//! Reading any compiler's log back into the user's files and lines.

use super::unit::Unit;
use crate::diagnostic::{Diagnostic, Severity};
use crate::lex::unquote;

/// The messages in a build log. A failed build gives at least one error, if need be the whole log.
pub fn read_log(log: &str, unit: &Unit, failed: bool) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for line in log.lines() {
        // Notes about the driver's own headers, such as overload candidates, help nobody.
        match read_line(line, unit) {
            Some(it) if it.location.is_some() || it.severity == Severity::Error => found.push(it),
            _ => {}
        }
    }
    if failed && !found.iter().any(|found| found.severity == Severity::Error) {
        let log = log.trim();
        found.push(Diagnostic::error(
            if log.is_empty() { "the compiler failed and gave no reason" } else { log }.into(),
        ));
    }
    found
}

/// Reads `file:7:18: error: text`, or PoCL's `error: file:7:18: text`.
fn read_line(line: &str, unit: &Unit) -> Option<Diagnostic> {
    let severity = |text: &str| {
        let names = [
            ("fatal error: ", Severity::Error),
            ("error: ", Severity::Error),
            ("warning: ", Severity::Warning),
            ("note: ", Severity::Note),
        ];
        names
            .iter()
            .find(|(name, _)| text.starts_with(name))
            .map(|&(name, severity)| (severity, name.len()))
    };
    let leading = severity(line);
    let (file, number, column, rest) = split_position(&line[leading.map_or(0, |(_, len)| len)..])?;
    let (severity, message) = match leading {
        Some((severity, _)) => (severity, rest),
        None => severity(rest).map(|(severity, len)| (severity, &rest[len..]))?,
    };
    // Our `#error` lines are string literals.
    let mut message = unquote(message).unwrap_or_else(|| message.to_owned());
    let location = unit.locate(file, number, column);
    if location.is_none() {
        message = format!("{message} (at {file}:{number}:{column})");
    }
    Some(Diagnostic { severity, message, location })
}

fn split_position(text: &str) -> Option<(&str, u32, u32, &str)> {
    text.match_indices(':').find_map(|(at, _)| {
        let (line, rest) = text[at + 1..].split_once(':')?;
        let (column, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        // PoCL adds where a macro's text was spelled.
        let spelled = rest.strip_prefix(" <Spelling=").and_then(|rest| rest.split_once(">: "));
        let message = spelled.map(|(_, message)| message).or(rest.strip_prefix(": "))?;
        Some((&text[..at], line.parse().ok()?, column.parse().ok()?, message))
    })
}
