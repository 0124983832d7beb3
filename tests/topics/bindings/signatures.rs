//! No macro makes a typed launch run with other types than its bindings have.

use clkernel_tests::Driver::*;
use clkernel_tests::Fixture;

const DOUBLED: &str =
    "#ifdef ON\n#define float double\n#endif\nkernel void k(global float *v) { v[0] = 2; }";

/// A name, a source, and the run-time setting that changes its kernel's signature.
const RENAMINGS: [(&str, &str, &str); 12] = [
    ("doubled", DOUBLED, r#"define("ON", 1)"#),
    ("option", "kernel void k(global double *v) { v[0] = 2; }", r#"option("-Ddouble=float")"#),
    (
        "field",
        "#ifdef ON\n#define float int\n#endif\ntypedef struct { float x; } S;
        kernel void k(global S *s) { s->x += 1; }",
        r#"define("ON", 1)"#,
    ),
    (
        "swapped",
        "#ifdef ON\n#define SIZES int cols, int rows\n#else\n#define SIZES int rows, int cols\n#endif
        kernel void k(global int *out, SIZES) { *out = rows; }",
        r#"define("ON", 1)"#,
    ),
    (
        "unsigned_name",
        "#ifdef ON\n#define uint ushort\n#endif\nkernel void k(global uint *v) { v[0] = 2; }",
        r#"define("ON", 1)"#,
    ),
    (
        "vector",
        "#ifdef ON\n#define float4 int4\n#endif\nkernel void k(global float4 *v) { v[0] = 2; }",
        r#"define("ON", 1)"#,
    ),
    (
        "by_value",
        "kernel void k(global uchar *v, float x) { v[0] = x; }",
        r#"define("float", "int")"#,
    ),
    (
        "undone",
        "#ifdef ON\n#define short long\n#endif\nkernel void k(global short *v) { v[0] = 2; }
        #undef short",
        r#"define("ON", 1)"#,
    ),
    (
        "swapped_fields",
        "#ifdef ON\n#define x y\n#endif
        typedef struct { int x; \n#undef x\n#ifdef ON\nint x;\n#else\nint y;\n#endif\n} S;
        kernel void k(global S *s) { s->x = 1; }",
        r#"define("ON", 1)"#,
    ),
    (
        "swapped_and_renamed",
        "#ifdef ON\n#define SIZES int width, int height\n#else\n#define SIZES int rows, int cols\n#endif
        kernel void k(global int *out, SIZES) {}",
        r#"define("ON", 1)"#,
    ),
    (
        "pushed",
        "typedef struct { int a; } S; typedef struct { long a; } Wide;
        #ifdef ON\n#define k other\n#pragma push_macro(\"k\")\n#endif
        kernel void k(global S *s) {}
        #ifdef ON\n#undef k\nkernel void k(global Wide *s) {}\n#endif",
        r#"define("ON", 1)"#,
    ),
    (
        "popped",
        "#ifdef ON\n#pragma pop_macro(\"k\")\nkernel void k(global long *v) {}\n#define k other\n#endif
        kernel void k(global int *v) {}",
        r#"define("ON", 1)"#,
    ),
];

#[test]
fn run_time_settings_that_change_a_signature_are_refused() {
    let (fixture, mut loads) = (Fixture::new("types-settings", ".bindings()"), String::new());
    for (name, source, setting) in RENAMINGS {
        fixture.write(format!("kernels/{name}.cl"), source);
        loads += &format!(
            r#"{name}::load(&context)?;
            clkernel_runtime::program!("{name}.cl").{setting}.load(&context)?;
            let typed = {name}::load_with(&context, |program| program.{setting});
            println!("{name}: {{:?}}", typed.map(drop).map_err(|error| error.kind()));"#
        );
    }
    let main = format!(
        "clkernel_runtime::bindings!();
        fn main() -> probe::Result {{ let context = probe::context()?; {loads} Ok(()) }}"
    );
    fixture.write("src/main.rs", main);
    let app = fixture.ship(&[]);
    for driver in [Oclgrind, Intel] {
        app.on(driver, "").ok().has_all(RENAMINGS.map(|(name, ..)| format!("{name}: Err(Build)")));
    }
}

#[test]
fn a_devices_defines_that_change_a_signature_give_no_binary_to_a_typed_load() {
    let chosen = r#"defines_for(|_| [("ON", 1)])"#;
    let fixture = Fixture::new("types-chosen", &format!(".bindings().{chosen}"));
    let main = format!(
        r#"clkernel_runtime::bindings!();
        fn main() {{
            let typed = a::load_with(&probe::context().unwrap(), |program| program.{chosen});
            println!("{{:?}}", typed.map(drop).map_err(|error| error.kind()));
        }}"#
    );
    fixture.write("kernels/a.cl", DOUBLED).write("src/main.rs", main);
    let build = fixture.cargo("build", &[Oclgrind]).output();
    match build.code {
        Some(0) => fixture.executable().on(Oclgrind, "").ok().has("Err(Build)"),
        _ => build.has("<bindings>").lacks("panicked"),
    };
}
