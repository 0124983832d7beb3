fn main() {
    clkernel_build::Build::new()
        .program("scale.cl", |scale| scale.variant([("T", "float")]).variant([("T", "int")]))
        .compile();
}
