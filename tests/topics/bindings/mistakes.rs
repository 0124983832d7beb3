//! Launches that rustc refuses.

use crate::bindings::app;
use clkernel_tests::Fixture;
use expect_test::expect;

/// The first line of each error in `src/main.rs`.
fn errors(fixture: &Fixture) -> String {
    let output = fixture.cargo("check", &[]).arg("--message-format=short").fails();
    let errors = output.text.lines().filter(|line| line.contains(": error"));
    let out_dir = fixture.out_dirs().first().map(|dir| dir.display().to_string());
    errors
        .map(|line| line.replace(out_dir.as_deref().unwrap_or("OUT_DIR"), "OUT_DIR") + "\n")
        .collect()
}

#[test]
fn a_wrong_launch_does_not_compile() {
    let fixture = app::fixture("typed-mistakes");
    let launches = [
        "k.drift(q, 1, bodies, speeds, params, 1)",
        "k.drift(q, 1, bodies, speeds, params)",
        "k.drift(q, 1, bodies, speeds, 1, params)",
        "k.drift(q, 1, bodies, speeds, params, 1.0)",
        "k.drift(q, 1, bodies, integers, params, 1)",
        "k.drfit(q, 1, bodies, speeds, params, 1)",
        "k.drift(q, 1, &*bodies, speeds, params, 1)",
        "k.drift(q, 1, &mut shared(speeds), speeds, params, 1)",
        "k.drift(q, [1, 1, 1, 1], bodies, speeds, params, 1)",
        "k.group_sums(q, 1, integers, &mut shared(integers), Local::<f32>::new(1))",
        "args::drift { bodies, speeds, params }.launch(k, q, 1)",
    ];
    let function = |(index, launch): (usize, &&str)| {
        format!(
            "fn f{index}(k: &Kernels, q: &CommandQueue, bodies: &mut Buffer<Body>, speeds: &Buffer<f32>, \
             integers: &Buffer<i32>, params: Params) {{ let _ = unsafe {{\n{launch}\n}}; }}\n"
        )
    };
    let head = "#![allow(unused)]\nuse clkernel_runtime::{launch::*, opencl3::{command_queue::CommandQueue, \
                memory::Buffer}};\nuse typed_mistakes::sim::*;\nfn main() {}\n";
    fixture.write(
        "src/main.rs",
        head.to_owned() + &launches.iter().enumerate().map(function).collect::<String>(),
    );
    expect![[r#"
        src/main.rs:9:3: error[E0061]: this method takes 6 arguments but 5 arguments were supplied
        src/main.rs:12:3: error[E0308]: arguments to this method are incorrect
        src/main.rs:15:39: error[E0308]: mismatched types: expected `u32`, found floating-point number
        src/main.rs:18:23: error[E0277]: the kernel takes memory that holds `[f32]`, and `Buffer<i32>` is not that: wrong element type
        src/main.rs:21:3: error[E0599]: no method named `drfit` found for reference `&typed_mistakes::sim::Kernels` in the current scope
        src/main.rs:24:15: error[E0308]: mismatched types: types differ in mutability
        src/main.rs:27:15: error[E0277]: the kernel takes memory that holds `[typed_mistakes::sim::Body]`, and `Shared<'_, Buffer<f32>>` is not that: wrong element type
        src/main.rs:30:12: error[E0277]: `[{integer}; 4]` is not a grid: expected a `Grid`, a `usize`, or one to three `usize`s in an array
        src/main.rs:33:53: error[E0308]: mismatched types: expected `Local<i32>`, found `Local<f32>`
        src/main.rs:36:1: error[E0063]: missing field `count` in initializer of `typed_mistakes::sim::args::drift<'_>`: missing `count`
    "#]].assert_eq(&errors(&fixture));

    let unsafe_missing = "fn f(k: &Kernels, q: &CommandQueue) { k.nothing(q, 1); }";
    fixture.write("src/main.rs", head.to_owned() + unsafe_missing);
    expect![[r#"
        src/main.rs:5:39: error[E0133]: call to unsafe function `typed_mistakes::sim::Kernels::nothing` is unsafe and requires unsafe block: call to unsafe function
    "#]].assert_eq(&errors(&fixture));
}

#[test]
fn bindings_that_were_not_generated_say_why() {
    let fixture = Fixture::new("typed-absent", r#".program("a.cl", |a| a.bindings())"#);
    fixture.kernel("a.cl", "", "1").kernel("b.cl", "", "2");
    let module = |name| format!("mod {name} {{ clkernel_runtime::bindings!(\"{name}.cl\"); }}\n");
    fixture.write("src/main.rs", ["a", "b", "c"].map(module).concat() + "fn main() {}");
    expect![[r#"
        OUT_DIR/clkernel-bindings/programs/b.cl.rs:3:1: error: b.cl has no bindings; call `.bindings()` for it in build.rs
        OUT_DIR/clkernel-bindings/names.rs:6:34: error: no OpenCL program is named "c.cl"; write one of these, as a plain string literal: "a.cl", "b.cl"
    "#]].assert_eq(&errors(&fixture));

    fixture.calls("").write("src/main.rs", module("a") + "fn main() {}");
    expect![[r#"
        src/main.rs:1:9: error: no bindings were generated; call `.bindings()` on the `Build` in build.rs
        src/main.rs:1:9: error: cannot find macro `__clkernel_if_known` in this scope
    "#]].assert_eq(&errors(&fixture));
}

#[test]
fn a_misspelled_name_of_bindings_lists_the_real_ones() {
    let fixture = Fixture::new("systems-misspelled", ".bindings()");
    fixture.kernel("blur.cl", "", "1").kernel("sum.cl", "", "2");
    fixture.write("src/main.rs", "clkernel_runtime::bindings!(\"blurr.cl\");\nfn main() {}");
    let build = fixture.cargo("build", &[]).fails();
    build.has(r#"no OpenCL program is named "blurr.cl""#).has(r#""blur.cl", "sum.cl""#);
    build.lacks("couldn't read");
}
