//! What a search found.

use std::fmt;
use std::time::Duration;

/// What a search found. It prints as a table of the settings that were tried.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) title: String,
    pub(super) rows: Vec<Row>,
    pub(super) total: usize,
    pub(super) is_complete: bool,
    pub(super) remarks: Vec<String>,
    pub(super) elapsed: Duration,
}

/// One setting that was tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The name and value of each define that was searched.
    pub values: Vec<(String, String)>,
    /// The median of its trials, or why it was passed over.
    pub time: Result<Duration, String>,
    /// Whether these are the defaults.
    pub is_default: bool,
    /// Whether it won. The defaults do unless another setting is clearly faster.
    pub is_best: bool,
}

impl Report {
    /// The winner, then the others from fast to slow, then those that were passed over.
    #[inline]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// How many times faster than the defaults the winner is.
    #[inline]
    pub fn speedup(&self) -> f64 {
        self.rows.first().map_or(1.0, |best| self.speedup_of(best))
    }

    /// Whether the search ended by itself, and not by its budget.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    #[inline]
    fn speedup_of(&self, row: &Row) -> f64 {
        match (self.rows.iter().find(|it| it.is_default).map(|it| &it.time), &row.time) {
            (Some(Ok(defaults)), Ok(own)) if defaults != own => defaults.div_duration_f64(*own),
            _ => 1.0,
        }
    }
}

impl fmt::Display for Report {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { title, rows, total, elapsed, .. } = self;
        writeln!(f, "{title}: {} of {total} settings tried in {elapsed:.1?}", rows.len())?;
        let mut widths = Vec::new();
        for (at, (name, _)) in rows.iter().take(1).flat_map(|row| &row.values).enumerate() {
            let width =
                rows.iter().map(|row| row.values[at].1.len()).fold(name.len(), usize::max).min(80);
            write!(f, "{name:>width$}  ")?;
            widths.push(width);
        }
        write!(f, "{:>10}  {:>7}", "time", "speed")?;
        for row in rows {
            writeln!(f)?;
            row.values
                .iter()
                .zip(&widths)
                .try_for_each(|((_, value), width)| write!(f, "{value:>width$}  "))?;
            match &row.time {
                Ok(time) => write!(f, "{time:>10.2?}  {:>6.2}×", self.speedup_of(row))?,
                Err(why) => write!(f, "passed over: {}", why.lines().next().unwrap_or_default())?,
            }
            f.write_str(match (row.is_best, row.is_default) {
                (true, true) => "  the defaults, which nothing clearly beats",
                (true, false) => "  the winner",
                (false, true) => "  the defaults",
                (false, false) => "",
            })?;
        }
        self.remarks.iter().try_for_each(|remark| write!(f, "\nnote: {remark}"))
    }
}
