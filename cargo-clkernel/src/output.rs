//! Text for a terminal.

use crate::failure::Failure;
use std::io::{ErrorKind, Write};

/// Prints a line. A closed pipe, as after `| head`, is no error. Names come from files and
/// drivers, so control characters are kept from the terminal.
pub fn say(text: impl AsRef<str>) -> Result<(), Failure> {
    let text = text.as_ref().replace(|c: char| c.is_control() && c != '\n', " ");
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::Output(error)),
        _ => Ok(()),
    }
}

/// Prints rows with their columns lined up.
pub fn table<const N: usize>(rows: &[[String; N]]) -> Result<(), Failure> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        say(cells.join("  ").trim_end())?;
    }
    Ok(())
}

/// `812 B`, `49.1 KiB`, `3.0 MiB`
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}

/// `1 entry`, `2 entries`
pub fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}
