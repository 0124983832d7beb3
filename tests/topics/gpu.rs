//! The round trip on a machine that has both cargo and an NVIDIA GPU.

use clkernel_tests::{Driver::Nvidia, Run, gpu_kit, scratch, workspace};

#[test]
#[ignore = "needs an NVIDIA GPU of compute capability 9.0"]
fn nvidia_round_trip() {
    let kit = scratch();
    for (stage, done) in [("capture", "captured"), ("check", "all checks passed")] {
        gpu_kit::build(kit.path());
        let script =
            Run::new(workspace().join("scripts/on-gpu"), &[Nvidia]).without("OPENCL_LAYERS");
        println!("{}", script.arg(stage).arg(kit.path()).ok().has(done).text);
    }
}
