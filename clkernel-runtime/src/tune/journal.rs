//! What a search has found so far, kept in the cache for the next one in case this one is cut off.

use clkernel_core::digest::Digest;
use clkernel_core::drivers::hardware;
use clkernel_core::format::Kind;
use clkernel_core::model::Identity;
use clkernel_core::storage::Cache;
use clkernel_core::wire::Wire;
use clkernel_core::{os, wire_enum};
use std::collections::BTreeMap;
use std::fs::File;
use std::time::{Duration, Instant, SystemTime};

/// A search that has written nothing for this long may hang, and others no longer wait for it.
const PATIENCE: Duration = Duration::from_secs(30);

/// What is known of one setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// In nanoseconds.
    Time(u64),
    PassedOver(String),
    /// The process ended in its first trial, or twice while it was a suspect.
    Fatal,
    /// The process ended while it was compiled among others, or after it had run well.
    Suspect,
}

wire_enum!(Finding { 0 => Time(time), 1 => PassedOver(why), 2 => Fatal, 3 => Suspect });

#[derive(Default)]
pub struct Journal {
    pub findings: BTreeMap<usize, Finding>,
    /// Where it is kept.
    file: Option<(Cache, Digest)>,
    /// Searches on one device take turns, since each would disturb the other's times.
    turn: Option<File>,
}

impl Journal {
    /// Waits for the device's turn while `may_wait`, and reads what an earlier search has left.
    pub fn open(
        cache: Option<Cache>,
        search: Digest,
        device: &Identity,
        may_wait: impl Fn() -> bool,
    ) -> Self {
        let Some(cache) = cache.filter(|cache| cache.prepare().is_ok()) else {
            return Self::default();
        };
        let lock =
            cache.mark(Digest::of_values("turn", &[hardware(device).as_bytes()]), "tuning").0;
        let (begun, written) =
            (Instant::now(), || lock.metadata().ok()?.modified().ok()?.elapsed().ok());
        let turn = loop {
            match os::open_alone(&lock) {
                // What the other search has at risk says nothing yet.
                Ok(None) if !may_wait() => return Self::default(),
                Ok(None)
                    if begun.elapsed() < PATIENCE
                        || written().is_some_and(|age| age < PATIENCE) =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                opened => break opened.ok().flatten(),
            }
        };
        // Another driver may compile what this one cannot, so the whole identity counts here.
        let name = Digest::of_values("journal", &[&search.0, &device.encode()]);
        let findings: Vec<(usize, Finding)> = cache.value(Kind::Journal, name).unwrap_or_default();
        let journal =
            Self { findings: findings.into_iter().collect(), file: Some((cache, name)), turn };
        journal.save(&[], Finding::Suspect);
        journal
    }

    /// Writes the findings, with what holds of the settings `at_risk` if the process now ends.
    #[inline]
    pub fn save(&self, at_risk: &[usize], verdict: Finding) {
        let Some((cache, name)) = &self.file else { return };
        let mut findings = self.findings.clone();
        for &setting in at_risk.iter().filter(|&&it| it != 0) {
            let is_again = findings.get(&setting) == Some(&Finding::Suspect);
            findings.insert(setting, if is_again { Finding::Fatal } else { verdict.clone() });
        }
        // A search that cannot keep its progress still finds the winner.
        let _ = cache.put_value(Kind::Journal, *name, &Vec::from_iter(findings));
        let _ = self.turn.as_ref().map(|file| file.set_modified(SystemTime::now()));
    }
}
