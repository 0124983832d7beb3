use clkernel_build::{Build, Strictness};

fn main() {
    Build::new()
        .include("include")
        .define("OFFSET", 2)
        .bindings()
        .prebuilt("prebuilt")
        .strictness(Strictness::Strict)
        .compile();
}
