fn main() {
    clkernel_build::compile();
}
