//! Programs that are on another binding than today's opencl3.

use clkernel_tests::Driver::*;
use clkernel_tests::Fixture;
use expect_test::expect;

fn fixture(name: &str, main: &str, dependencies: &str) -> Fixture {
    let fixture = Fixture::new(name, ".bindings()");
    fixture.edit("Cargo.toml", "[dependencies]\n", &format!("[dependencies]\n{dependencies}\n"));
    fixture.write("kernels/a.cl", include_str!("hosts/kernels.cl")).write("src/main.rs", main);
    fixture
}

#[test]
fn ocls_objects_serve_and_rustc_refuses_what_is_unsound() {
    let fixture = fixture(
        "hosts-features",
        include_str!("hosts/features.rs"),
        "ocl = \"0.19\"\nbytemuck = \"1\"\nhalf = \"2\"",
    );
    fixture.edit(
        "Cargo.toml",
        "clkernel-runtime = {",
        r#"clkernel-runtime = { features = ["ocl", "bytemuck", "half"],"#,
    );
    fixture.build(&[Pocl3, Intel]);
    for driver in [Pocl3, Intel] {
        fixture.executable().on(driver, "").ok().has("sum 42").gave(0, 3);
    }
    let wrong = "clkernel_runtime::bindings!();\nfn main() {}\n\
        unsafe fn f(k: a::Kernels, q: ocl::Queue, mut floats: ocl::Buffer<f32>, mut words: ocl::Buffer<u32>) { unsafe {\n\
        k.add(&q, 1, &mut floats, 1);\n\
        k.scale(&q, 1, &mut floats, [0.0; 4].into());\n\
        k.add(&q, 1, &words, 1);\n\
        k.add(&floats, 1, &mut words, 1);\n\
        bytemuck::bytes_of(&a::Padded::default());\n\
        bytemuck::bytes_of(&clkernel_runtime::launch::vectors::Float3::default());\n}}";
    let output = fixture
        .write("src/main.rs", wrong)
        .cargo("build", &[])
        .arg("--message-format=short")
        .fails();
    let errors = output.text.lines().filter(|line| line.contains(": error"));
    expect![[r#"
        src/main.rs:4:14: error[E0277]: the kernel takes memory that holds `[u32]`, and `ocl::Buffer<f32>` is not that: wrong element type
        src/main.rs:5:16: error[E0277]: the kernel takes memory that holds `[clkernel_runtime::launch::vectors::Float4]`, and `ocl::Buffer<f32>` is not that: 
        src/main.rs:6:14: error[E0308]: mismatched types: types differ in mutability
        src/main.rs:7:3: error[E0277]: `ocl::ocl_core::Mem` is not a queue: the trait `AsQueue<Behind<_>>` is not implemented for `ocl::ocl_core::Mem`
        src/main.rs:8:20: error[E0277]: the trait bound `clkernel_bindings::a::Padded: NoUninit` is not satisfied: unsatisfied trait bound
        src/main.rs:9:20: error[E0277]: the trait bound `clkernel_runtime::launch::vectors::Float3: NoUninit` is not satisfied: the trait `Pod` is not impleme
    "#]].assert_eq(&errors.map(|line| format!("{line:.150}\n")).collect::<String>());
}

#[test]
fn an_older_opencl3_lends_its_handles_and_owns_its_kernels() {
    let app = fixture("hosts-older", include_str!("hosts/older.rs"), "opencl3 = \"0.9\"")
        .ship(&[Pocl3, Oclgrind]);
    app.on(Oclgrind, "").ok().has("sum 42, counts unchanged: true").gave(0, 1);
    app.on(Pocl3, "").ok().has("sum 42").gave(0, 1);
}

mod real_code {
    use super::*;
    use clkernel_tests::{Executable, Run, copy_tree, scratch, suites, workspace};

    /// The commit that lucky_commit makes of a fixed one, and how many sources the driver got.
    fn lucky(app: &Executable, format: &str) -> (String, usize) {
        let folder = scratch();
        let in_git = |run: Run| {
            ["AUTHOR", "COMMITTER"].iter().fold(run.in_folder(folder.path()), |run, who| {
                let run = run
                    .env(&format!("GIT_{who}_NAME"), "a")
                    .env(&format!("GIT_{who}_EMAIL"), "a@example.com");
                run.env(&format!("GIT_{who}_DATE"), "2020-01-01T00:00:00Z")
            })
        };
        let git =
            |arguments: &str| in_git(Run::new("git", &[])).args(arguments.split(' ')).ok().stdout;
        git(&format!("init --object-format={format}"));
        git("commit --allow-empty -m a");
        let sources = in_git(app.on(Intel, "c0ffee")).ok().count("source");
        (git("rev-parse HEAD"), sources)
    }

    #[test]
    #[ignore = "downloads and builds lucky_commit"]
    fn lucky_commit_moves_over_in_a_few_lines() {
        let fixture = Fixture::new("lucky_commit", "");
        for file in ["build.rs", "src/main.rs"] {
            std::fs::remove_file(fixture.root.join(file)).unwrap();
        }
        copy_tree(&suites::published("lucky_commit", "2.2.5"), &fixture.root);
        std::fs::copy(workspace().join("Cargo.lock"), fixture.root.join("Cargo.lock")).unwrap();
        // It looks only for GPUs, and this test has none.
        let source = std::fs::read_to_string(fixture.root.join("src/lib.rs")).unwrap();
        fixture.write("src/lib.rs", source.replace("DeviceType::GPU", "DeviceType::ALL"));
        let git = |arguments: &str| {
            Run::new("git", &[]).in_folder(&fixture.root).args(arguments.split(' ')).ok().stdout
        };
        fixture.build(&[]);
        let before = fixture.executable();
        git("init");
        git("add .");

        let builder = &source[source.find("&Program::builder()").unwrap()..];
        let builder = &builder[..builder.find("?,").unwrap() + 1];
        fixture.edit(
            "src/lib.rs",
            builder,
            "&clkernel_runtime::programs!().get(H::KERNEL)?.load(&context)?.to_ocl()",
        );
        for name in ["\"sha1_matcher.cl\"", "\"sha256_matcher.cl\""] {
            fixture.edit("src/lib.rs", &format!("include_str!({name})"), name);
        }
        let path = |name| workspace().join(name);
        let dependencies = format!(
            "[dependencies]\nclkernel-runtime = {{ path = {:?}, features = [\"ocl\"] }}\n\
             [build-dependencies]\nclkernel-build = {{ path = {:?} }}\n[features]",
            path("clkernel-runtime"),
            path("clkernel-build"),
        );
        fixture.edit("src/lib.rs", "Program, Queue", "Queue").edit(
            "Cargo.toml",
            "[features]",
            &dependencies,
        );
        fixture.write(
            "build.rs",
            "fn main() {\n    clkernel_build::Build::new().option(\"-Werror\").compile();\n}\n",
        );
        git("add --intent-to-add build.rs");
        let changed = |line: &str| {
            line.split('\t').take(2).map(|it| it.parse::<usize>().unwrap()).max().unwrap()
        };
        assert_eq!(git("diff --numstat").lines().map(changed).sum::<usize>(), 14);

        fixture.build(&[Intel]).lacks("warning: lucky_commit@");
        for format in ["sha1", "sha256"] {
            let (wanted, sources) = lucky(&before, format);
            assert!(wanted.starts_with("c0ffee") && sources == 1);
            assert_eq!(lucky(&fixture.executable(), format), (wanted, 0));
        }
    }
}
