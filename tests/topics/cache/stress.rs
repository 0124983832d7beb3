//! Many processes on one small cache, while it is being wrecked. `scripts/stress` runs the long one.

use super::uncompiled;
use clkernel_tests::{Driver, Executable, files_in, scratch};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const ROUNDS: usize = 8;
const VALUES: usize = 6;
/// A process that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Debug, Default)]
struct Counts {
    loads: AtomicUsize,
    hits: AtomicUsize,
    found_damaged: AtomicUsize,
    killed: AtomicUsize,
}

impl Counts {
    fn has_seen_all(&self) -> bool {
        [&self.hits, &self.found_damaged, &self.killed].iter().all(|count| count.load(Relaxed) > 0)
    }
}

fn stress(driver: Driver, processes: u64, loads: usize) {
    let (app, cache, counts) = (uncompiled(), scratch(), Counts::default());
    app.on(driver, "run --cache-always").cache(cache.path()).ok();
    // Room for four of the six entries.
    let limit = fs::metadata(&files_in(cache.path())[0]).unwrap().len() * 9 / 2;
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| wreck(cache.path(), &is_over));
        let lanes: Vec<_> = (0..processes)
            .map(|seed| {
                let (app, cache, counts) = (&app, cache.path(), &counts);
                scope.spawn(move || {
                    let mut rng = fastrand::Rng::with_seed(seed);
                    // On a quick machine, go on until every kind of trouble has been met.
                    while counts.loads.load(Relaxed)
                        < if counts.has_seen_all() { loads } else { 20 * loads }
                    {
                        one_process(app, driver, cache, limit, &mut rng, counts);
                    }
                })
            })
            .collect();
        let results: Vec<_> = lanes.into_iter().map(|lane| lane.join()).collect();
        is_over.store(true, Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    println!("{driver:?}, {processes} processes: {counts:?}");
    assert!(counts.has_seen_all(), "{counts:?}");
}

fn one_process(
    app: &Executable,
    driver: Driver,
    cache: &Path,
    limit: u64,
    rng: &mut fastrand::Rng,
    counts: &Counts,
) {
    let arguments = format!(
        "rounds --count={ROUNDS} --vary={VALUES} --from={} --cache-size={limit} --cache-always",
        rng.usize(..VALUES)
    );
    let mut run = app.on(driver, &arguments).cache(cache);
    let (mut child, started, is_doomed) = (run.spawn(), Instant::now(), rng.u8(..4) == 0);
    let own_write = format!(".{}-", child.id());
    let doom = Duration::from_millis(rng.u64(50..3000));
    let mut was_killed = false;
    while child.try_wait().unwrap().is_none() {
        let is_writing =
            || files_in(cache).iter().any(|file| file.to_string_lossy().contains(&own_write));
        let has_hung = started.elapsed() > PATIENCE;
        if has_hung || is_doomed && (started.elapsed() > doom || is_writing()) {
            was_killed = child.kill().is_ok();
            assert!(!has_hung, "a process hung");
        }
        std::thread::sleep(Duration::from_millis(if is_doomed { 1 } else { 20 }));
    }
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        was_killed || output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    counts.killed.fetch_add(usize::from(was_killed), Relaxed);
    let lines: Vec<&str> = text.lines().collect();
    for pair in lines.chunks_exact(2) {
        let expected = pair[0].strip_prefix("expect ").unwrap();
        assert!(
            pair[1].starts_with(&format!("a.cl = {expected} ")) && !pair[1].contains("refused"),
            "{pair:?}"
        );
        counts.loads.fetch_add(1, Relaxed);
        counts.hits.fetch_add(usize::from(pair[1].contains(" Cache")), Relaxed);
        counts.found_damaged.fetch_add(usize::from(pair[1].contains("damaged")), Relaxed);
    }
}

/// Cuts, flips and deletes entries in place.
fn wreck(cache: &Path, is_over: &AtomicBool) {
    use std::os::unix::fs::FileExt;
    let mut rng = fastrand::Rng::with_seed(99);
    while !is_over.load(Relaxed) {
        std::thread::sleep(Duration::from_millis(rng.u64(20..200)));
        let Some(path) = rng.choice(files_in(cache)) else { continue };
        let Ok(file) = fs::OpenOptions::new().read(true).write(true).open(&path) else { continue };
        let (at, mut byte) = (rng.u64(..=file.metadata().unwrap().len()), [0]);
        // The file may be gone by now, which is as good.
        let _ = match rng.u8(..3) {
            0 => file.set_len(at),
            1 => file
                .read_exact_at(&mut byte, at)
                .and_then(|()| file.write_all_at(&[byte[0] ^ 1 << rng.u8(..8)], at)),
            _ => fs::remove_file(path),
        };
    }
}

#[test]
fn briefly() {
    stress(Driver::Oclgrind, 6, 150);
}

#[test]
#[ignore = "takes minutes; run scripts/stress"]
fn sixteen_processes_and_a_thousand_loads() {
    stress(Driver::Intel, 16, 1000);
}
