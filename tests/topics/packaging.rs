//! The crates as users get them: from `cargo package` output, and from a git URL.

use clkernel_tests::Driver::Pocl3;
use clkernel_tests::{Run, cargo, cargo_config, copy_tree, scratch, seed_target, workspace};
use expect_test::expect;
use std::fs;
use std::path::Path;

const CRATES: [&str; 4] = ["clkernel-core", "clkernel-build", "clkernel-runtime", "cargo-clkernel"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs a copy of the `copy` example whose dependencies are `source`, then installs the command
/// and lets it read that executable.
fn consume(folder: &Path, source: &str, patches: &str, install: &[&str]) {
    let (app, target) = (folder.join("app"), folder.join("target"));
    fs::create_dir(folder.join(".cargo")).unwrap();
    fs::write(folder.join(".cargo/config.toml"), format!("{}{patches}", cargo_config())).unwrap();
    seed_target(&target);
    copy_tree(&workspace().join("examples/copy"), &app);
    let manifest = format!(
        "[package]\nname = \"outside\"\nedition = \"2024\"\n[dependencies]\nclkernel-runtime = {source}\n\
         [build-dependencies]\nclkernel-build = {source}\n"
    );
    fs::write(app.join("Cargo.toml"), manifest).unwrap();
    let cargo = || cargo(&target, &[Pocl3]).in_folder(&app);
    cargo().arg("run").ok().reads(expect![[r#"
        copied 1024 floats; loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
             Running `[tmp]/target/debug/outside`
    "#]]);
    cargo().configured().args(["install", "--debug", "--root"]).arg(folder).args(install).ok();
    let path = format!("{}:{}", folder.join("bin").display(), std::env::var("PATH").unwrap());
    cargo().env("PATH", path).args(["clkernel", "inspect", "../target/debug/outside"]).ok().reads(
        expect![[r#"
            CRATE  PROGRAM  FOR  HOLDS  SIZE
            outside  copy.cl  any device  source  [size]
            outside  copy.cl  [cpu] (PoCL 3.1+debian)  binary  [size]

            PROGRAM  ON THIS MACHINE'S  WOULD LOAD  WHY
            copy.cl  [cpu] (PoCL 3.1+debian)  embedded  made for this device and driver
        "#]],
    );
}

#[test]
fn from_packages() {
    let folder = scratch();
    let package = cargo(folder.path(), &[]).in_folder(workspace()).args([
        "package",
        "--allow-dirty",
        "--no-verify",
    ]);
    package.args(CRATES.iter().flat_map(|name| ["--package", name])).ok();
    let mut patches = String::from("[patch.crates-io]\n");
    for name in CRATES {
        Run::new("tar", &[])
            .in_folder(folder.path())
            .arg("xf")
            .arg(format!("package/{name}-{VERSION}.crate"))
            .ok();
        let unpacked = folder.path().join(format!("{name}-{VERSION}"));
        assert!(
            ["README.md", "LICENSE-MIT", "LICENSE-APACHE"]
                .iter()
                .all(|file| unpacked.join(file).is_file())
        );
        if name != "cargo-clkernel" {
            patches += &format!("{name} = {{ path = {unpacked:?} }}\n");
        }
    }
    consume(
        folder.path(),
        &format!("{VERSION:?}"),
        &patches,
        &["--path", &format!("../cargo-clkernel-{VERSION}")],
    );
}

#[test]
fn from_a_git_url() {
    let folder = scratch();
    let repository = folder.path().join("repository");
    // A repository of the working tree, so that uncommitted work is tested too.
    let git = |arguments: &str| {
        let run = Run::new("git", &[]).args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        run.env("GIT_DIR", &repository)
            .env("GIT_WORK_TREE", workspace())
            .in_folder(workspace())
            .args(arguments.split(' '))
            .ok()
    };
    Run::new("git", &[]).args(["init", "--bare"]).arg(&repository).ok();
    git(
        "add -- Cargo.toml Cargo.lock README.md LICENSE-MIT LICENSE-APACHE clkernel-core clkernel-build clkernel-runtime cargo-clkernel examples tests benches",
    );
    git("commit --message snapshot");
    let url = format!("file://{}", repository.display());
    consume(folder.path(), &format!("{{ git = {url:?} }}"), "", &["--git", &url, "cargo-clkernel"]);
}
