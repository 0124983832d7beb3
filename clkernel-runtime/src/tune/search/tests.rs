//! The search against made-up devices.

use super::*;
use std::collections::HashSet;

/// Gives each trial of a setting its time in microseconds and its result.
struct Made<F>(F, usize);

impl<F: FnMut(usize) -> (f64, u32)> Bench for Made<F> {
    type Code = usize;

    fn compile(&mut self, settings: &[usize]) -> Vec<Result<usize, String>> {
        self.1 += settings.len();
        settings.iter().copied().map(Ok).collect()
    }

    fn run(&mut self, &setting: &usize) -> Result<Trial, String> {
        let (time, result) = self.0(setting);
        Ok(Trial::new(Duration::from_secs_f64(time / 1e6)).result(result))
    }
}

fn space(lengths: &[usize]) -> Space {
    let list = |(at, &length): (usize, &usize)| {
        (format!("D{at}"), (0..length).map(|it| it.to_string()).collect())
    };
    Space(lengths.iter().enumerate().map(list).collect())
}

/// The winner, and how many settings were compiled.
fn search(
    space: &Space,
    device: impl FnMut(usize) -> (f64, u32),
) -> Result<(usize, usize), Failure> {
    let limits = Limits {
        started: Instant::now(),
        budget: Duration::MAX,
        is_exhaustive: false,
        first_trials_compile: false,
    };
    let mut bench = Made(device, 0);
    let winner =
        Search::new(&mut bench, space, Journal::default(), limits, "k.cl", 0)?.run(None)?;
    Ok((winner, bench.1))
}

#[test]
fn settings_are_numbered_one_to_one() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let lengths = Vec::from_iter((0..rng.usize(1..5)).map(|_| rng.usize(1..6)));
        let space = space(&lengths);
        assert_eq!(
            HashSet::<usize>::from_iter(space.scattered()),
            HashSet::from_iter(0..space.count())
        );
        let setting = rng.usize(..space.count());
        let values = space.values(setting);
        assert_eq!(space.setting_of(&values), Some(setting));
        let differences =
            |other| space.values(other).iter().zip(&values).filter(|(a, b)| a != b).count();
        let near = HashSet::<usize>::from_iter(space.neighbours(setting));
        assert_eq!(near, (0..space.count()).filter(|&it| differences(it) <= 1).collect());
    }
}

#[test]
fn a_million_settings_are_searched_by_a_few_hundred() {
    let (space, mut rng) = (space(&[10; 6]), fastrand::Rng::with_seed(2));
    let best = rng.usize(..space.count());
    let distance = |it: usize| {
        (0..6)
            .map(|at| (it / 10_usize.pow(at) % 10).abs_diff(best / 10_usize.pow(at) % 10))
            .sum::<usize>()
    };
    // Some time must pass, or trying them all would count as cheap.
    let device = |it| {
        (std::thread::sleep(Duration::from_micros(5)), (100.0 + 10.0 * distance(it) as f64, 0)).1
    };
    let (winner, compiled) = search(&space, device).unwrap();
    assert_eq!(winner, best);
    assert!(compiled < 600, "{compiled}");
}

#[test]
fn noise_does_not_pick_a_winner_and_does_not_hide_one() {
    let (space, mut rng) = (space(&[4, 5]), fastrand::Rng::with_seed(3));
    let mut noise =
        || if rng.u8(..20) == 0 { 0.3 + 3.0 * rng.f64() } else { 1.0 + 0.2 * rng.f64() };
    let mut wins = |setting, gain: f64| {
        let mut once = || {
            search(&space, |it| (100.0 * noise() * if it == 7 { gain } else { 1.0 }, 0)).unwrap().0
        };
        (0..200).filter(|_| once() == setting).count()
    };
    assert!(wins(0, 1.0) >= 198 && wins(7, 0.7) >= 196);
}

#[test]
fn a_setting_that_is_wrong_only_late_never_wins() {
    for right_for in 0..TRIALS + ROUNDS.1 {
        let mut trials = 0;
        let device = |it| match it {
            1..=3 => {
                trials += usize::from(it == 1);
                (it as f64, u32::from(it > 1 || trials > right_for))
            }
            _ => (if it == 5 { 50.0 } else { 100.0 }, 0),
        };
        assert_eq!(search(&space(&[8]), device).unwrap().0, 5);
    }
}

#[test]
fn defaults_that_vary_or_were_spoilt_end_the_search() {
    let mut count = 0;
    assert!(matches!(
        search(&space(&[3]), |_| (1.0, (count += 1, count).1)),
        Err(Failure::Unsteady)
    ));
    let mut is_spoilt = false;
    let spoilt = search(&space(&[3]), |it| (1.0, (is_spoilt |= it == 2, u32::from(is_spoilt)).1));
    assert!(matches!(spoilt, Err(Failure::Spoilt(values)) if values == "D0=2"));
}
