//! The executables that `scripts/on-gpu` runs, on a machine that need not have cargo.

use crate::{Driver, Executable, Fixture, command_path, copy_tree, suites, workspace};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Builds the kit into `kit`, with no device, embedding the entries in `kit/prebuilt`.
pub fn build(kit: &Path) {
    fs::create_dir_all(kit).unwrap();
    let keep = |name: &str, executable: &Path| {
        assert!(
            Command::new("strip")
                .arg("-o")
                .arg(kit.join(name))
                .arg(executable)
                .status()
                .unwrap()
                .success()
        );
    };
    let ship = |name: &str, fixture: Fixture| {
        fixture.cargo("build", &[]).env("CUDA_PATH", Driver::prefix("ptxas")).ok().lacks("stale");
        keep(name, &fixture.executable().path);
    };
    let prebuilt = format!(".prebuilt({:?}).share_nvidia()", kit.join("prebuilt"));
    let cubin = r#".target(Target::Nvidia("sm_90".into()))"#;
    ship("mix", suites::mix("gpu-mix", &prebuilt));
    ship("mix-source", suites::mix("gpu-mix-source", ""));
    ship("mix-ptx", suites::mix("gpu-mix-ptx", ".target(Target::Ptx)"));
    ship("mix-cubin", suites::mix("gpu-mix-cubin", cubin));
    ship("cases", suites::cases("gpu-cases", &prebuilt).0);
    ship("conformance", suites::conformance("gpu-conformance", &prebuilt));
    ship("conformance-ptx", suites::conformance("gpu-conformance-ptx", ".target(Target::Ptx)"));
    ship("conformance-cubin", suites::conformance("gpu-conformance-cubin", cubin));

    let running = suites::running("gpu-running", &prebuilt);
    copy_tree(&running.root.join("kernels"), &kit.join("kernels"));
    ship("running", running);
    ship("tuning", suites::tuning("gpu-tuning"));
    let with_ocl = Fixture::example("with_ocl");
    with_ocl.edit("build.rs", "::new()", &format!("::new(){prebuilt}"));
    ship("with_ocl", with_ocl);
    let darktable = suites::darktable("gpu-darktable");
    darktable.edit(
        "build.rs",
        "::new()",
        &format!("::new(){}", prebuilt.replace("prebuilt\"", "darktable-prebuilt\"")),
    );
    ship("darktable", darktable);
    ship("field", suites::ec_gpu_field("gpu-field", &prebuilt));
    // Without this, NVIDIA's compiler refuses it in a plain build too.
    ship(
        "vanity",
        suites::nano_vanity("gpu-vanity", &format!(r#"{prebuilt}.option("-cl-std=CL1.2")"#)),
    );

    // An instruction that came with sm_75.
    let newer = Fixture::new("gpu-newer", &prebuilt);
    let tanh = r#"float f(float x) { asm("tanh.approx.f32 %0, %0;" : "+f"(x)); return x; }"#;
    newer.kernel("a.cl", tanh, "42 + f(out[1])");
    ship("newer", newer);

    for name in ["copy", "copy_image", "pipeline"] {
        let (fixture, example) = (
            Fixture::new(&format!("gpu-{name}"), &prebuilt),
            workspace().join("examples").join(name),
        );
        fixture.edit("Cargo.toml", "[dependencies]\n", "[dependencies]\npng = \"0.18\"\n");
        for folder in ["src", "kernels"] {
            copy_tree(&example.join(folder), &fixture.root.join(folder));
        }
        if name != "copy" {
            let script = fs::read_to_string(example.join("build.rs")).unwrap();
            fixture.write("build.rs", script.replace("::new()", &format!("::new(){prebuilt}")));
        }
        ship(name, fixture);
    }

    for set in ["format-v1", "format-v2", "format-v3"] {
        let fixture = Fixture::new(set, "");
        copy_tree(&workspace().join("tests/stored").join(set), &fixture.root);
        ship(set, fixture);
    }

    // A plain build script, to run the build step itself there.
    let plain = Fixture::new("gpu-build-step", "");
    plain.kernel("a.cl", "", "42").build(&[]);
    keep("build-step", &Executable::copy_of(&plain.script_path()).path);
    keep("cargo-clkernel", command_path());
    fs::copy(crate::drivers::layer(), kit.join("layer.so")).unwrap();
    fs::copy(
        format!("/usr/lib/{}-linux-gnu/libOpenCL.so.1", std::env::consts::ARCH),
        kit.join("libOpenCL.so.1"),
    )
    .unwrap();
}
