//! Generated programs give the same bits from SPIR-V as from source.

use super::compare::{SPIRV_DRIVERS, portable_programs};
use super::generate::{Generator, HEADER};
use clkernel_tests::{Fixture, workspace};
use std::ops::Range;

/// Each seed gives one large program that should get SPIR-V, and two small ones that may not.
fn search(name: &str, seeds: Range<u64>) {
    let calls = r#".target(Target::SpirV).option("-w")
        .program("*-cl3.cl", |it| it.option("-cl-std=CL3.0"))"#;
    let (mut made, mut portable, mut counts) = (0, 0, [0; 3]);
    for batch in seeds.collect::<Vec<_>>().chunks(5) {
        let fixture = Fixture::new(name, calls);
        fixture.write(
            "kernels/grid.h",
            std::fs::read(workspace().join("tests/kernels/grid.h")).unwrap(),
        );
        fixture.write("kernels/search.h", HEADER);
        for (&seed, standard) in batch.iter().zip(["", "-cl3", ""].iter().cycle()) {
            let mut generator = Generator::new(seed);
            fixture
                .write(format!("kernels/{seed}-large{standard}.cl"), generator.program(32, false));
            for small in ["a", "b"] {
                fixture.write(format!("kernels/{seed}-{small}.cl"), generator.program(2, true));
            }
            let new = [generator.expressions, generator.calls, generator.overloads];
            counts = [0, 1, 2].map(|index| counts[index] + new[index]);
        }
        fixture.build(&[]);
        let [first, second] = SPIRV_DRIVERS.map(|driver| portable_programs(&fixture, driver));
        assert_eq!(first, second);
        let large = first.iter().filter(|name| name.contains("large")).count();
        assert_eq!(large, batch.len(), "a search of what is left out finds nothing: {first:?}");
        (made, portable) = (made + 3 * batch.len(), portable + first.len());
        println!(
            "{made} programs, {portable} as SPIR-V; [expressions, calls, overloads]: {counts:?}"
        );
    }
}

#[test]
fn generated_programs_give_the_sources_bits() {
    search("portable-search", 0..3);
}

#[test]
#[ignore = "takes some minutes"]
fn many_generated_programs_give_the_sources_bits() {
    search("portable-long-search", 100..130);
}
