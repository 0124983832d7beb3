//! Random programs load through their bindings wherever a plain build takes them, unless a define
//! changed a signature, and their typed launches give plain's values.

mod call;
mod macros;
mod source;
mod types;
mod verdict;

use crate::bindings::generated::Generated;
use call::Call;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::Fixture;
use source::Source;
use std::collections::BTreeMap;
use std::ops::Range;
use verdict::{Agreement, judge};

/// The programs of one crate.
const BATCH: usize = 500;

#[derive(Debug, Default)]
struct Counts {
    programs: BTreeMap<String, usize>,
    loads: BTreeMap<Agreement, usize>,
    arguments: usize,
    raw_arguments: usize,
}

/// Each driver gets one program in so many. A build takes PoCL 30 times as long as Oclgrind.
fn agree(seeds: Range<u64>, shares: [(Driver, usize); 4]) {
    let (mut counts, mut differences) = (Counts::default(), Vec::new());
    for batch in Vec::from_iter(seeds).chunks(BATCH) {
        let sources: Vec<Source> = batch.iter().map(|&seed| Source::new(seed)).collect();
        let (fixture, calls) = build(&format!("typed-programs-{}", batch[0]), &sources);
        counts.arguments += calls.iter().map(|call| call.arguments).sum::<usize>();
        counts.raw_arguments += calls.iter().map(|call| call.raw_arguments).sum::<usize>();
        for (driver, step) in shares {
            // Intel's compiler crashes on a kernel's name in parentheses.
            let fit = sources.iter().zip(&calls);
            let fit = fit.filter(|(it, _)| driver != Intel || !it.text.contains("void ("));
            let share: Vec<_> = fit.step_by(step).collect();
            *counts.programs.entry(format!("{driver:?}")).or_default() += share.len();
            for verdict in run(&fixture, driver, &share) {
                match verdict {
                    Ok(agreement) => *counts.loads.entry(agreement).or_default() += 1,
                    Err(difference) => {
                        println!("{difference}");
                        differences.extend(difference.lines().next().map(str::to_owned));
                    }
                }
            }
        }
        println!("{counts:?}, {} differences", differences.len());
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(counts.raw_arguments * 3 < counts.arguments, "too many raw arguments");
    assert!(counts.loads[&Agreement::Launched] * 2 > counts.loads.values().sum());
    assert!(counts.loads.contains_key(&Agreement::Refused));
}

/// Builds a crate twice: for its bindings, and with the calls that are written from them.
fn build(name: &str, sources: &[Source]) -> (Fixture, Vec<Call>) {
    let defines = sources.iter().filter_map(|source| {
        let (name, define) = (&source.name, source.built_with.as_ref()?);
        Some(format!(
            ".program(\"{name}.cl\", |it| it.define({:?}, {:?}))\n",
            define.name, define.value
        ))
    });
    let fixture =
        Fixture::new(name, &format!(".bindings().source_only(){}", String::from_iter(defines)));
    for source in sources {
        fixture.write(format!("kernels/{}.cl", source.name), &source.text);
    }
    fixture.write("src/main.rs", "fn main() {}").build(&[]);
    let folder = fixture.out_dirs()[0].join("clkernel-bindings/programs");
    let call = |source: &Source| {
        let text = std::fs::read_to_string(folder.join(format!("{}.cl.rs", source.name)));
        Call::new(source, &Generated::parse(&text.unwrap()))
    };
    let calls: Vec<Call> = sources.iter().map(call).collect();
    let entry = |Source { name, .. }: &Source| {
        format!("({name:?}, {name}::program, {name}::accept, {name}::launch),\n")
    };
    let entries: String = sources.iter().map(entry).collect();
    let modules: String = calls.iter().map(|call| &*call.module).collect();
    fixture
        .write("src/programs.rs", format!("const PROGRAMS: &[Entry] = &[{entries}];\n{modules}"));
    fixture.write("src/main.rs", include_str!("programs/runner.rs")).build(&[]);
    (fixture, calls)
}

/// The verdict on each load of these programs.
fn run(
    fixture: &Fixture,
    driver: Driver,
    share: &[(&Source, &Call)],
) -> Vec<Result<Agreement, String>> {
    let mut loads = Vec::new();
    for (index, &(source, call)) in share.iter().enumerate() {
        let built_with = source.built_with.iter().map(|it| format!("-D{}={}", it.name, it.value));
        let built_with = String::from_iter(built_with);
        // A define comes as an option for every third program.
        let flag = if index % 3 == 0 { "-D" } else { "" };
        for defines in &source.loads {
            let list: String =
                defines.iter().map(|it| format!("{flag}{}={} ", it.name, it.value)).collect();
            let case = format!("{}|{}|{built_with}|{list}", source.name, source.kernel);
            let obscures = |name| call.raw_arguments > 0 && source.obscuring.contains(name);
            let may_change = defines.iter().any(|it| it.may_change || obscures(&it.name));
            loads.push((case, may_change, source, call));
        }
    }
    let executable = fixture.executable();
    let runner = executable.on(driver, "").in_folder(&fixture.root);
    let output = runner.args(loads.iter().map(|(case, ..)| case)).output();
    let mut lines = output.stdout.lines().filter_map(|line| line.strip_prefix("> "));
    let verdicts = loads.iter().map(|(case, may_change, source, call)| {
        let explain = |why: &str| format!("{driver:?} {case}\n{why}\n{}", source.text);
        let mut next = || lines.next().unwrap_or_else(|| panic!("{}", explain(&output.text)));
        judge([next(), next()], *may_change, &call.meant).map_err(|why| explain(&why))
    });
    verdicts.collect()
}

#[test]
fn random_programs_agree_with_plain_builds() {
    agree(0..80, [(Oclgrind, 1), (Intel, 8), (Pocl3, 20), (Pocl7, 20)]);
}

mod real_code {
    use super::*;

    /// `CLKERNEL_TEST_PROGRAMS` is how many, and `CLKERNEL_TEST_SEED` the first one's seed.
    #[test]
    #[ignore = "compiles 5,000 programs"]
    fn many_random_programs_agree() {
        let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
        let first = number("CLKERNEL_TEST_SEED", 100);
        let seeds = first..first + number("CLKERNEL_TEST_PROGRAMS", 5000);
        agree(seeds, [(Oclgrind, 1), (Intel, 20), (Pocl3, 64), (Pocl7, 64)]);
    }
}
