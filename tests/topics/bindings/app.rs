//! The crate in `app/`, whose kernels take every kind of argument.

use clkernel_tests::{Fixture, Output, copy_tree, workspace};

const CALLS: &str = r#".bindings()
    .program("devices.cl", |devices| devices.source_only())
    .program("kinds.cl", |kinds| kinds.source_only())
    .program("fill.cl", |fill| fill
        .variant([("T", "float"), ("TIMES", "1")])
        .variant([("T", "float"), ("TIMES", "2")])
        .variant([("T", "long"), ("TIMES", "1")]))"#;

/// A copy of it. Its library is called `app` in its `main.rs`.
pub fn fixture(name: &str) -> Fixture {
    let fixture = Fixture::new(name, CALLS);
    copy_tree(&workspace().join("tests/topics/bindings/app"), &fixture.root);
    fixture.edit(
        "src/main.rs",
        "use app::all",
        &format!("use {} as app;\nuse app::all", name.replace('-', "_")),
    );
    fixture
}

/// Asserts that neither rustc nor the build script warned about a fixture of these tests.
#[track_caller]
pub fn assert_quiet(output: &Output) {
    output.lacks("warning: `typed-").lacks("warning: typed-");
}
