//! Judging a typed load and launch by the plain ones.

/// How a load went that agrees with plain's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// Both launches gave the values that Rust had written.
    Launched,
    /// A define may have changed a signature, and no typed launch can be made.
    Refused,
    /// This device lacks the kernel, and the typed launch failed.
    Absent,
    /// The driver takes no program with this define, so there is no reference.
    Invalid,
}

/// `plain` and `ours` are the runner's lines.
pub fn judge(
    [plain, ours]: [&str; 2],
    may_change: bool,
    meant: &[Option<i64>],
) -> Result<Agreement, String> {
    let outcomes = [plain, ours].map(|line| line.split(' ').next().unwrap());
    let is_as_meant = || {
        let read = plain.split(' ').skip(1).map(|word| word.parse().unwrap());
        meant
            .iter()
            .zip(read.chain(std::iter::repeat(0)))
            .all(|(it, read)| it.is_none_or(|it| it == read))
    };
    match outcomes {
        ["ran", "ran"] if plain == ours && is_as_meant() => Ok(Agreement::Launched),
        ["absent", "failed"] => Ok(Agreement::Absent),
        ["built", "refused"] if may_change => Ok(Agreement::Refused),
        // Only the define brings the kernel into being.
        _ if may_change && ours.contains("it has no method") => Ok(Agreement::Refused),
        ["refused", _] if may_change => Ok(Agreement::Invalid),
        _ => Err(format!("plain: {plain}\nours: {ours}\nRust wrote: {meant:?}")),
    }
}
