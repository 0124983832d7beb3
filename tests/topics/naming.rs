//! `program!` wherever Rust code can be, and its compile errors.

use clkernel_tests::Driver::*;
use clkernel_tests::{Executable, Fixture};
use expect_test::expect;
use std::fs;

fn count(app: &Executable, text: &str) -> usize {
    app.bytes().windows(text.len()).filter(|window| *window == text.as_bytes()).count()
}

#[test]
fn it_works_in_every_kind_of_target_and_in_two_crates_at_once() {
    let fixture = Fixture::new("naming-targets", "");
    fixture.edit(
        "Cargo.toml",
        "[dependencies]\n",
        "[dependencies]\nnaming-member = { path = \"member\" }\n",
    );
    fixture.kernel("a.cl", "", "1").kernel("sub/deep/a.cl", "", "2");
    fixture.write("member/Cargo.toml", fixture.manifest("naming-member"));
    fixture.write("member/build.rs", "fn main() { clkernel_build::compile() }");
    // With no `kernels/`, they are looked for in `src/`.
    fixture.write("member/src/a.cl", "kernel void k(global uint *out) { *out = 3; }");
    fixture.write("member/src/lib.rs", "#![forbid(unsafe_code, warnings)]\npub static A: clkernel_runtime::Program = clkernel_runtime::program!(\"a.cl\");");
    let uses = r#"probe::run(clkernel_runtime::program!("a.cl"));"#;
    fixture.write("src/lib.rs", format!("/// ```\n/// {uses}\n/// ```\npub fn deep() -> clkernel_runtime::Program {{ clkernel_runtime::program!(\"sub/deep/a.cl\") }}"));
    fixture.write("src/main.rs", format!("fn main() {{ {uses} probe::run(naming_targets::deep()); probe::run(naming_member::A.clone()); }}"));
    fixture.write("examples/naming-example.rs", format!("fn main() {{ {uses} }}"));
    let traits = "fn owned<T: Clone + Send + Sync + 'static>() {} fn error<T: std::error::Error + Send + Sync>() {}
        owned::<clkernel_runtime::Loaded>(); error::<clkernel_runtime::Error>();";
    fixture.write("tests/naming-test.rs", format!("#[test] fn it() {{ {uses} {traits} }}"));

    fixture
        .cargo("run", &[Oclgrind])
        .ok()
        .has("a.cl = 1 Embedded")
        .has("sub/deep/a.cl = 2 Embedded")
        .has("a.cl = 3 Embedded")
        .lacks("warning");
    fixture
        .cargo("run", &[Oclgrind])
        .args(["--example", "naming-example"])
        .ok()
        .has("a.cl = 1 Embedded");
    fixture
        .cargo("test", &[Oclgrind])
        .args(["--", "--nocapture"])
        .ok()
        .times(2, "1 passed")
        .has("a.cl = 1 Embedded");
    fixture.cargo("clippy", &[Oclgrind]).args(["--no-deps", "--", "-D", "warnings"]).ok();
}

#[test]
fn only_named_programs_are_embedded_and_a_header_only_once() {
    // Files this short are stored as they are, so their text can be counted.
    let fixture = Fixture::new("naming-once", "");
    fixture
        .write("kernels/common.h", "// COMMON_MARK\n#define V 42\n")
        .write("kernels/unused.h", "// UNUSED_HEADER_MARK\n");
    for name in ["a", "b", "c"] {
        fixture.kernel(
            &format!("{name}.cl"),
            &format!("#include \"common.h\" // {name}_MARK"),
            "V",
        );
    }
    let module = |name: &str, program: &str| {
        format!(
            "mod {name} {{ #[inline(never)] pub fn f() {{ probe::run(clkernel_runtime::program!({program:?})) }} }}"
        )
    };
    let modules =
        [module("one", "a.cl"), module("two", "b.cl"), module("three", "a.cl")].join("\n");
    fixture.write("src/main.rs", modules + "fn main() { one::f(); two::f(); three::f() }");
    // An incremental build gives each module a codegen unit of its own.
    for incremental in [false, true] {
        let setting = format!("profile.dev.package.naming-once.incremental={incremental}");
        fixture.cargo("build", &[]).args(["--config", &setting]).ok();
        let app = fixture.executable();
        app.on(Oclgrind, "").ok().times(3, "= 42 Source");
        assert_eq!(
            ["COMMON_MARK", "a_MARK", "b_MARK", "c_MARK", "UNUSED_HEADER_MARK"]
                .map(|mark| count(&app, mark)),
            [1, 1, 1, 0, 0]
        );
    }
}

#[test]
fn a_wrong_name_or_a_missing_build_script_says_what_to_do() {
    let fixture = Fixture::new("naming-errors", "");
    fixture
        .kernel("a.cl", "#include \"part.cl\"", "42")
        .kernel("sub/b.cl", "", "42")
        .write("kernels/part.cl", "");
    let naming = |name: &str| {
        fixture
            .write(
                "src/main.rs",
                format!("fn main() {{ let _ = clkernel_runtime::program!({name:?}); }}"),
            )
            .cargo("check", &[])
    };
    let errors = |name| -> String {
        let text = naming(name).fails().text;
        text.lines()
            .filter(|line| line.starts_with("error"))
            .map(|line| format!("{line}\n"))
            .collect()
    };
    expect![[r#"
        error: no OpenCL program is named "b.cl"; write one of these, as a plain string literal: "a.cl", "sub/b.cl"
        error: could not compile `naming-errors` (bin "naming-errors") due to 1 previous error
        error: part.cl is a fragment that a.cl includes, not a program
        error: could not compile `naming-errors` (bin "naming-errors") due to 1 previous error
    "#]].assert_eq(&["b.cl", "part.cl"].map(errors).concat());

    fixture.write("build.rs", "fn main() {}");
    expect![[r#"
        error: no OpenCL programs were embedded; add `clkernel-build` to [build-dependencies] and call `clkernel_build::compile()` in build.rs
        error: cannot find macro `__clkernel_lookup` in this scope
        error: could not compile `naming-errors` (bin "naming-errors") due to 2 previous errors
    "#]].assert_eq(&errors("a.cl"));
    std::fs::remove_file(fixture.root.join("build.rs")).unwrap();
    expect![[r#"
        error: this crate has no build.rs; add one that calls `clkernel_build::compile()`
        error: no OpenCL programs were embedded; add `clkernel-build` to [build-dependencies] and call `clkernel_build::compile()` in build.rs
        error: cannot find macro `__clkernel_lookup` in this scope
        error: could not compile `naming-errors` (bin "naming-errors") due to 3 previous errors
    "#]].assert_eq(&errors("a.cl"));
}

#[test]
fn a_build_script_may_compile_twice() {
    let fixture = Fixture::new(
        "naming-twice",
        r#".source("a.cl", K).define("V", 1).compile(); Build::new().source("b.cl", K).define("V", 2)"#,
    );
    fixture.edit(
        "build.rs",
        "fn main",
        "const K: &str = \"kernel void k(global uint *out) { *out = V; }\";\nfn main",
    );
    fixture
        .ship(&[Oclgrind])
        .on(Oclgrind, "run")
        .ok()
        .has("a.cl = 1 Embedded")
        .has("b.cl = 2 Embedded");
}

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
