//! Cost grows with the input, not with its square. `scripts/bench growth` has the times.

use clkernel_tests::Driver::*;
use clkernel_tests::Fixture;
use std::fs;

/// A crate of `count` programs, and of two whose names are no paths.
fn crowded(name: &str, count: usize) -> Fixture {
    let odd = r#".source("a\"b", K).source("../up", K)"#;
    let fixture = Fixture::new(name, &format!(r#"{odd}.dir("kernels").source_only()"#));
    fixture.edit(
        "build.rs",
        "fn main",
        "const K: &str = \"kernel void k(global uint *o) { *o = 7; }\";\nfn main",
    );
    for index in 0..count {
        fixture.kernel(&format!("sub/p{index}.cl"), "", &index.to_string());
    }
    fixture
}

/// Every use of `program!` includes this file, so its size is multiplied by theirs.
fn index_size(fixture: &Fixture) -> u64 {
    fs::metadata(fixture.out_dirs()[0].join("clkernel-embedded/index.rs")).unwrap().len()
}

#[test]
fn a_call_site_does_not_grow_with_the_number_of_programs() {
    let (few, many) = (crowded("growth-few", 100), crowded("growth-many", 1000));
    let main = |names: &[&str]| {
        let runs =
            names.iter().map(|name| format!("probe::run(clkernel_runtime::program!({name:?}));"));
        format!("fn main() {{ {} }}", runs.collect::<String>())
    };
    for fixture in [&few, &many] {
        fixture.write("src/main.rs", main(&["sub/p42.cl", "a\"b", "../up"])).build(&[]);
    }
    assert_eq!(index_size(&few), index_size(&many));
    many.executable().on(Oclgrind, "").ok().has("sub/p42.cl = 42").times(2, "= 7 ");
    let wrong = few.write("src/main.rs", main(&["absent.cl"])).cargo("build", &[]).fails();
    wrong.has("no OpenCL program is named").has("absent.cl");
}

mod real_code {
    use super::*;

    #[test]
    #[ignore = "takes many seconds"]
    fn thirty_thousand_variants_build_within_a_limit_on_processor_time() {
        let calls = r#".program("a.cl", |p| (0..30_000).fold(p, |p, n| p.variant([("N", n)])))"#;
        let (fixture, out) = (Fixture::new("growth-variants", ""), clkernel_tests::scratch());
        // With no kernel yet, the script only fails, but cargo has compiled it.
        fixture.calls(calls).cargo("build", &[]).fails();
        fixture.kernel("a.cl", "", "N");
        let limited =
            clkernel_tests::Run::new("prlimit", &[]).arg("--cpu=30").arg(fixture.script_path());
        limited
            .env("CARGO_MANIFEST_DIR", &fixture.root)
            .env("OUT_DIR", out.path())
            .ok()
            .lacks("warning");
    }
}
