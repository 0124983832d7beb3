//! Code that is made with no device.

pub mod amd;
mod intel_gpu;
mod nvidia;
mod spirv;

use clkernel_tests::{Fixture, Run};
use expect_test::expect;

#[test]
fn clang_finds_a_typo_and_a_missing_tool_says_how_to_install_it() {
    let fixture = Fixture::new(
        "portable-tools",
        r#".target(Target::SpirV).target(Target::Nvidia("sm_90".into()))"#,
    );
    fixture.kernel("a.cl", "", "widht");
    fixture
        .cargo("build", &[])
        .fails()
        .times(1, "undeclared identifier 'widht'")
        .has("--> kernels/a.cl:2:");
    fixture.kernel("a.cl", "", "42").build(&[]).reads(expect![[r#"
        warning: portable-tools@0.1.0: no machine code for Target::Nvidia("sm_90"): NVIDIA's assembler is not installed; it comes with NVIDIA's driver, and as ptxas with the CUDA toolkit or conda-forge's cuda-nvcc-tools
    "#]]);
    let without_clang =
        || -> Run { fixture.cargo("build", &[]).env("CLKERNEL_CLANG", "/nonexistent/clang") };
    without_clang()
        .fails()
        .has("apt install clang-15 llvm-spirv-15")
        .has("apt install clang-15 libclc-15");
    fixture.calls(".target(Target::SpirV).strictness(Strictness::Lenient)");
    without_clang().ok().reads(expect![[r#"
        warning: portable-tools@0.1.0: cannot make Target::SpirV: it needs clang and llvm-spirv of the same version
        warning: portable-tools@0.1.0:  = help: Debian, Ubuntu: apt install clang-15 llvm-spirv-15
        warning: portable-tools@0.1.0:  = help: Fedora: dnf install clang spirv-llvm-translator-tools
        warning: portable-tools@0.1.0:  = help: elsewhere, install LLVM and set CLKERNEL_CLANG to its clang
    "#]]);
    fixture
        .calls(".target(Target::SpirV).option(\"-cl-fast-relaxed-math\")")
        .build(&[])
        .reads(expect![[r#"
            warning: portable-tools@0.1.0: a.cl on SPIR-V 1.0: left out, because the effect of `-cl-fast-relaxed-math` is up to each driver
        "#]]);
}
