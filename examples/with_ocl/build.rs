fn main() {
    clkernel_build::Build::new().bindings().compile();
}
