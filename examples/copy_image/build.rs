fn main() {
    clkernel_build::Build::new().bindings().work_group_size([8, 4, 1]).compile();
}
