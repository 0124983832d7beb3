fn main() {
    clkernel_build::Build::new()
        .define("SCALE", 1.0f32)
        .option("-w")
        .vendor_option("nvidia", "-DVENDOR=1")
        .header("made.h", "#define MADE 10")
        .variant([("N", 2)])
        .work_group_size([1, 1, 1])
        .strictness(clkernel_build::Strictness::Strict)
        .prebuilt("prebuilt")
        .compile();
}
