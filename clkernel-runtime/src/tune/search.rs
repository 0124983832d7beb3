//! The search: which settings are tried, how often, and which one wins. It knows no driver.
//!
//! It compiles a batch in parallel, and then times it with nothing else running. The next batch is
//! the untried neighbours of one of the fastest few, until there are none.

use super::Failure;
use super::journal::{Finding, Journal};
use super::report::{Report, Row};
use super::space::Space;
use super::trial::Trial;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

/// This many of the fastest settings have their neighbours tried, and meet the defaults at the end.
const LEADERS: usize = 3;
/// Fewer settings than this are never all that is tried.
const AT_LEAST: usize = 32;
/// If trying all the rest would take no longer, they are tried.
const CHEAP: Duration = Duration::from_secs(3);
/// A setting that may be the fastest gets this many trials.
const TRIALS: usize = 3;
/// The rounds of the final measurement, and their number where they take longer than `LONG` in all.
const ROUNDS: (usize, usize) = (15, 7);
const LONG: Duration = Duration::from_secs(1);

/// What compiles and runs settings.
pub trait Bench {
    type Code: Clone;
    fn compile(&mut self, settings: &[usize]) -> Vec<Result<Self::Code, String>>;
    fn run(&mut self, code: &Self::Code) -> Result<Trial, String>;
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub started: Instant,
    pub budget: Duration,
    pub is_exhaustive: bool,
    /// Whether the driver compiles at a first launch, whose time then says nothing.
    pub first_trials_compile: bool,
}

impl Limits {
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.started.elapsed() >= self.budget
    }
}

pub struct Search<'a, B: Bench> {
    bench: &'a mut B,
    space: &'a Space,
    journal: Journal,
    limits: Limits,
    name: &'static str,
    defaults: B::Code,
    /// A trial of the defaults, whose results all others must have.
    wanted: Trial,
    /// The code of the leaders.
    kept: BTreeMap<usize, B::Code>,
    /// The most that a setting's first trial has taken beyond its fastest.
    first_extra: u64,
    is_complete: bool,
}

impl<'a, B: Bench> Search<'a, B> {
    pub fn new(
        bench: &'a mut B,
        space: &'a Space,
        journal: Journal,
        limits: Limits,
        name: &'static str,
        defaults: B::Code,
    ) -> Result<Self, Failure> {
        let wanted = bench.run(&defaults).map_err(Failure::Defaults)?;
        Ok(Self {
            bench,
            space,
            journal,
            limits,
            name,
            defaults,
            wanted,
            kept: BTreeMap::new(),
            first_extra: 0,
            is_complete: false,
        })
    }

    /// Gives the winner. `known` is the last search's, which is tried whatever the budget.
    pub fn run(&mut self, known: Option<usize>) -> Result<usize, Failure> {
        self.time(0, self.defaults.clone())?;
        self.try_all(&Vec::from_iter(known.filter(|&it| self.is_open(it))), false)?;
        let (begun, mut tried) = (Instant::now(), 0);
        while !self.is_complete && !self.limits.is_spent() {
            let left = self.space.count().saturating_sub(self.journal.findings.len());
            let batch =
                self.next_batch(tried > 0 && begun.elapsed() / tried * left as u32 <= CHEAP);
            self.is_complete = batch.is_empty();
            self.try_all(&batch, true)?;
            tried += batch.len() as u32;
        }
        loop {
            if let Some(winner) = self.decide()? {
                return Ok(winner);
            }
        }
    }

    /// Whether a setting has yet to be tried.
    fn is_open(&self, setting: usize) -> bool {
        matches!(self.journal.findings.get(&setting), None | Some(Finding::Suspect))
    }

    /// The times of the settings that ran well, and those settings, fastest first.
    fn ranking(&self) -> Vec<(u64, usize)> {
        let timed = |(&setting, finding): (&usize, &Finding)| {
            if let Finding::Time(time) = finding { Some((*time, setting)) } else { None }
        };
        let mut ranking = Vec::from_iter(self.journal.findings.iter().filter_map(timed));
        ranking.sort_unstable();
        ranking
    }

    /// The fastest settings besides the defaults.
    fn leaders(&self) -> Vec<usize> {
        self.ranking().iter().map(|it| it.1).filter(|&it| it != 0).take(LEADERS).collect()
    }

    fn next_batch(&self, is_cheap: bool) -> Vec<usize> {
        // Alone, a suspect shows whether it was what ended the process.
        if let Some((&suspect, _)) =
            self.journal.findings.iter().find(|it| *it.1 == Finding::Suspect)
        {
            return vec![suspect];
        }
        let open_near =
            |it| Vec::from_iter(self.space.neighbours(it).filter(|&it| self.is_open(it)));
        let mut near = self.ranking().into_iter().take(LEADERS).map(|(_, it)| open_near(it));
        // What these show may make the other leaders' neighbours needless.
        let mut batch = near.find(|it| !it.is_empty()).unwrap_or_default();
        let most = crate::many::lanes().clamp(4, 16);
        let wants_more = batch.is_empty() && self.journal.findings.len() < AT_LEAST;
        if wants_more || is_cheap || self.limits.is_exhaustive {
            let others =
                self.space.scattered().filter(|&it| self.is_open(it) && !batch.contains(&it));
            batch.extend(Vec::from_iter(others.take(most)));
        }
        batch.truncate(most);
        batch
    }

    fn try_all(&mut self, settings: &[usize], may_stop: bool) -> Result<(), Failure> {
        self.journal.save(settings, Finding::Suspect);
        for (&setting, code) in settings.iter().zip(self.bench.compile(settings)) {
            match code {
                Err(why) => self.pass_over(setting, format!("does not compile: {why}")),
                Ok(_) if may_stop && self.limits.is_spent() => {}
                Ok(code) => self.time(setting, code)?,
            }
            let (count, total) = (self.journal.findings.len(), self.space.count());
            let best = Duration::from_nanos(self.ranking().first().map_or(0, |it| it.0));
            show(&format!(
                "tuning {}: {count} of {total} settings tried, the best takes {best:.2?}",
                self.name
            ));
        }
        self.journal.save(&[], Finding::Suspect);
        Ok(())
    }

    fn pass_over(&mut self, setting: usize, why: String) {
        self.journal.findings.insert(setting, Finding::PassedOver(why));
    }

    fn time(&mut self, setting: usize, code: B::Code) -> Result<(), Failure> {
        let (best, mut times) = (self.ranking().first().map_or(u64::MAX, |it| it.0), Vec::new());
        while self.needs_a_trial(&times, best) {
            self.journal
                .save(&[setting], if times.is_empty() { Finding::Fatal } else { Finding::Suspect });
            let Some(time) = self.trial(setting, &code)? else { return Ok(()) };
            times.push(time);
        }
        let first = times[0];
        times.sort_unstable();
        self.first_extra = self.first_extra.max(first - times[0]);
        self.journal.findings.insert(setting, Finding::Time(median(&times)));
        self.kept.insert(setting, code);
        let leaders = self.leaders();
        self.kept.retain(|setting, _| leaders.contains(setting));
        Ok(())
    }

    /// Whether a setting with these times may yet turn out to be near the `best`.
    fn needs_a_trial(&self, times: &[u64], best: u64) -> bool {
        match *times {
            [] => true,
            [first] => {
                self.limits.first_trials_compile
                    || first.saturating_sub(self.first_extra) / 2 <= best
            }
            _ => times.len() < TRIALS && times.iter().any(|time| time / 4 <= best / 3),
        }
    }

    /// One trial's time. `None` if it has shown that the setting must be passed over.
    fn trial(&mut self, setting: usize, code: &B::Code) -> Result<Option<u64>, Failure> {
        let why = match (self.bench.run(code), setting) {
            (Ok(trial), _) if self.wanted.accepts(&trial) => {
                return Ok(Some(trial.time.as_nanos().try_into().unwrap_or(u64::MAX)));
            }
            (Ok(_), 0) => return Err(Failure::Unsteady),
            (Err(why), 0) => return Err(Failure::Defaults(why)),
            (Ok(_), _) => "gives another result than the defaults".to_owned(),
            (Err(why), _) => format!("its trial fails: {why}"),
        };
        // A kernel that writes astray can spoil the inputs or the context for all that follow.
        if !self.bench.run(&self.defaults).is_ok_and(|trial| self.wanted.accepts(&trial)) {
            self.journal.save(&[setting], Finding::Fatal);
            let values = self
                .space
                .values(setting)
                .into_iter()
                .map(|(name, value)| format!("{name}={value}"));
            return Err(Failure::Spoilt(Vec::from_iter(values).join(" ")));
        }
        self.pass_over(setting, why);
        Ok(None)
    }

    /// Measures the leaders and the defaults in turns. `None` if one of them has dropped out.
    fn decide(&mut self) -> Result<Option<usize>, Failure> {
        let leaders = self.leaders();
        let lost = Vec::from_iter(leaders.iter().copied().filter(|it| !self.kept.contains_key(it)));
        if !lost.is_empty() {
            return self.try_all(&lost, false).map(|()| None);
        }
        show(&format!("tuning {}: measuring the best against the defaults", self.name));
        let field = [(0, self.defaults.clone())].into_iter().chain(self.kept.clone());
        let (mut field, begun) = (
            Vec::from_iter(field.map(|(setting, code)| (setting, code, Vec::new()))),
            Instant::now(),
        );
        for round in 0..ROUNDS.0 {
            if round >= ROUNDS.1 && (begun.elapsed() > LONG || self.limits.is_spent()) {
                break;
            }
            // None is always the first, or follows the defaults.
            field.rotate_left(1);
            for (setting, code, times) in &mut field {
                self.journal.save(&[*setting], Finding::Suspect);
                let Some(time) = self.trial(*setting, code)? else {
                    self.kept.remove(setting);
                    return Ok(None);
                };
                times.push(time);
            }
        }
        field.iter_mut().for_each(|(.., times)| times.sort_unstable());
        field.sort_by_key(|(.., times)| median(times));
        self.journal.findings.extend(
            field.iter().map(|(setting, _, times)| (*setting, Finding::Time(median(times)))),
        );
        // A winner's slower trials beat the faster ones of the defaults, by 2% at least.
        let bar = field.iter().find(|it| it.0 == 0).map_or(0, |(.., times)| times[times.len() / 4]);
        let winner = field
            .iter()
            .find(|(.., times)| times[times.len() - 1 - times.len() / 4] < bar - bar / 50);
        Ok(Some(winner.map_or(0, |it| it.0)))
    }

    /// Ends the search. A complete one leaves the next only what must not be tried again.
    pub fn finish(mut self, winner: usize, device: String) -> Report {
        let row = |(&setting, finding): (&usize, &Finding)| {
            let time = match finding {
                Finding::Time(time) => Ok(Duration::from_nanos(*time)),
                Finding::PassedOver(why) => Err(why.clone()),
                Finding::Fatal => Err("it crashed or hung an earlier search".to_owned()),
                Finding::Suspect => return None,
            };
            Some(Row {
                values: self.space.values(setting),
                time,
                is_default: setting == 0,
                is_best: setting == winner,
            })
        };
        let mut rows = Vec::from_iter(self.journal.findings.iter().filter_map(row));
        rows.sort_by_key(|row| (!row.is_best, row.time.is_err(), row.time.clone().ok()));
        let remarks = [
            (!self.is_complete, "the budget ran out; the next search goes on from here"),
            (!self.wanted.has_results(), "no results were compared; give them to `Trial::result`"),
        ];
        let remarks = remarks.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect();
        self.journal.findings.retain(|_, finding| !self.is_complete || *finding == Finding::Fatal);
        self.journal.save(&[], Finding::Suspect);
        let (title, total) = (format!("{} on {device}", self.name), self.space.count());
        Report {
            title,
            rows,
            total,
            is_complete: self.is_complete,
            remarks,
            elapsed: Duration::ZERO,
        }
    }
}

impl<B: Bench> Drop for Search<'_, B> {
    fn drop(&mut self) {
        show("");
    }
}

/// The lower median of sorted times.
#[inline]
fn median(times: &[u64]) -> u64 {
    times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

/// Replaces the line of progress, if standard error is a terminal.
#[inline]
fn show(line: &str) {
    if std::io::stderr().is_terminal() {
        let _ = write!(std::io::stderr(), "\r{line:79.79}\r");
    }
}

#[cfg(test)]
mod tests;
