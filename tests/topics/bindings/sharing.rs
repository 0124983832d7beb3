//! Two crates whose kernels share a header, and whose Rust shares its struct.

use crate::bindings::app::assert_quiet;
use clkernel_tests::Driver::*;
use clkernel_tests::Fixture;

const MAIN: &str = r#"clkernel_runtime::bindings!();
    use typed_geo::place::Point;
    fn main() -> probe::Result {
        let context = probe::context()?;
        let queue = probe::queue(&context, context.default_device())?;
        let (mut points, mut out) = (probe::buffer(&context, &[Point::default()])?, probe::buffer(&context, &[0])?);
        unsafe { typed_geo::place::load(&context)?.place(&queue, 1, &mut points) }?;
        unsafe { weigh::load(&context)?.weigh(&queue, 1, &points, &mut out) }?;
        Ok(println!("= {:?}", probe::read(&queue, &out, 1)?))
    }"#;

#[test]
fn two_crates_pass_one_buffer_of_a_shared_struct() {
    let calls = |rust: &str| format!(r#".bindings().extern_type("Point", {rust:?})"#);
    let fixture = Fixture::new("typed-sharing", &calls("typed_geo::place::Point"));
    fixture
        .write("geo/Cargo.toml", fixture.manifest("typed-geo").replace("edition", "links = \"geo\"\nedition"))
        .write("geo/build.rs", "fn main() { clkernel_build::Build::new().bindings().compile() }")
        .write("geo/src/lib.rs", "clkernel_runtime::bindings!();")
        .write("geo/kernels/geo.h", "typedef struct { uchar tag; float2 at; uint weight; } Point;\n#define START 40\n")
        .write("geo/kernels/place.cl", "#include \"geo.h\"\nkernel void place(global Point *p) { p->tag = 2; p->weight = START; }")
        .write("kernels/weigh.cl", "#include <geo.h>\nkernel void weigh(global const Point *p, global uint *out) { *out = p->tag + p->weight; }")
        .edit("Cargo.toml", "[dependencies]\n", "[dependencies]\ntyped-geo = { path = \"geo\" }\n")
        .write("src/main.rs", MAIN);
    assert_quiet(&fixture.build(&[Oclgrind]));
    fixture.executable().on(Oclgrind, "").ok().has("= [42]").gave(0, 2);
    fixture.edit("geo/kernels/geo.h", "uchar tag;", "uchar tag; double4 more;").build(&[Oclgrind]);
    fixture.executable().on(Oclgrind, "").ok().has("= [42]").gave(0, 2);

    fixture.edit("geo/kernels/geo.h", " double4 more;", "").calls(&calls("crate::Own"));
    for (fields, why) in [
        ("tag: u8, at: [u64; 1], weight: u32, more: [u32; 2]", "has 24 bytes, aligned to 8"),
        ("weight: u32, at: [u64; 1], tag: u8", "of `tag` at byte 0"),
        ("tag: u8, at: [u64; 1], weight: f32", "mismatched types"),
    ] {
        let main = format!(
            "clkernel_runtime::bindings!();\nfn main() {{}}\n#[repr(C)] #[derive(Clone, Copy)] pub struct Own {{ {fields} }}"
        );
        fixture
            .write("src/main.rs", main)
            .cargo("build", &[])
            .output()
            .has("could not compile")
            .has(why);
    }
    fixture.calls(&calls("a; b")).cargo("build", &[]).fails().has("a; b");
    fixture.calls(&calls("a").replace("Point", "Pint")).cargo("build", &[]).fails().has("Pint");
}
