fn main() {
    clkernel_build::Build::new()
        .define("SCALE", 1.0f32)
        .option("-w")
        .vendor_option("nvidia", "-DVENDOR=1")
        .header("made.h", "#define MADE 10")
        .variant([("N", 2)])
        .work_group_size([1, 1, 1])
        .program("a.cl", |p| p.bindings().requires("cl_khr_byte_addressable_store"))
        .program("tuned.cl", |p| p.tunable("T", [1, 2]))
        .strictness(clkernel_build::Strictness::Strict)
        .prebuilt("prebuilt")
        .share_nvidia()
        .compile();
}
