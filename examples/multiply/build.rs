fn main() {
    clkernel_build::Build::new()
        .define("N", 256)
        .tunable("ROWS", [1, 2, 4, 8])
        .tunable("COLUMNS", [1, 2, 4, 8])
        .bindings()
        .prebuilt("prebuilt")
        .compile();
}
