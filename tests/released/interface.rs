//! The manual's variables and flags.

use clkernel_tests::Driver::*;
use clkernel_tests::{Fixture, command, files_in, scratch};

#[test]
fn every_variable_and_flag_keeps_its_meaning() {
    let (fixture, folder) = (Fixture::new("released-variables", ".target(Target::Ptx)"), scratch());
    fixture.kernel("a.cl", "", "42");
    let [store, cache, recorded, captured] =
        ["store", "cache", "recorded", "captured"].map(|name| folder.path().join(name));
    let build = fixture
        .cargo("build", &[Oclgrind, Pocl3])
        .env("CLKERNEL_DEVICES", "oclgrind")
        .env("CLKERNEL_TIMEOUT", "300");
    let build =
        build.env("CLKERNEL_LOG", "1").env("CLKERNEL_PRUNE", "1").env("CLKERNEL_STORE_DIR", &store);
    let built = build.env("CLKERNEL_CLANG", "clang-15").env("CLKERNEL_LIBCLC", "/usr/lib/clc").ok();
    built.gave(1, 1).has("a.cl on Oclgrind").has("a.cl on PTX");
    assert!(!files_in(&store).is_empty());

    let app = fixture.executable();
    let run = |mode: &str| {
        app.on(Oclgrind, "run --define=X=1")
            .env("CLKERNEL_CACHE_DIR", &cache)
            .env("CLKERNEL_CACHE", mode)
    };
    run("always")
        .env("CLKERNEL_CACHE_SIZE", "200M")
        .env("CLKERNEL_LOG", "1")
        .ok()
        .has("= 42 Source")
        .has("clkernel: a.cl on");
    run("on").env("CLKERNEL_FORCE", "binary").ok().has("= 42 Cache");
    run("on").env("CLKERNEL_FORCE", "source").ok().has("= 42 Source");
    run("off").env("CLKERNEL_RECORD", &recorded).ok().has("= 42 Source");
    assert_eq!(files_in(&recorded).len(), 1);

    let tool = |words: &str| command(&[Oclgrind]).cache(&cache).args(words.split(' '));
    tool("clkernel --version").ok().has("cargo-clkernel 0.");
    tool("devices").ok().has("Oclgrind Simulator");
    tool("capture --out").arg(&captured).arg(&app.path).ok().has("wrote 1 entry");
    tool("record --out")
        .arg(&captured)
        .arg(&app.path)
        .args(["--", "run", "--define=X=2"])
        .ok()
        .has("wrote 1 entry");
    assert_eq!(files_in(&captured).len(), 2);
    tool("inspect").arg(&app.path).ok().has("embedded");
    for (words, said) in
        [("cache", "2 entries"), ("cache list", "2 entries"), ("cache clear", "deleted 2 entries")]
    {
        tool(words).ok().has(said);
    }
}
