//! The examples, each as a crate of its own.

use clkernel_tests::Driver::{self, *};
use clkernel_tests::{Executable, Fixture, Output, Run, scratch};
use expect_test::expect;
use std::fs::File;

pub fn example(name: &str, drivers: &[Driver]) -> Executable {
    let fixture = Fixture::example(name);
    fixture.build(drivers).lacks("warning");
    fixture.executable()
}

#[test]
fn copy() {
    example("copy", &[Pocl3])
        .on(Pocl3, "")
        .ok()
        .reads(expect![[r#"
            copied 1024 floats; loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        "#]])
        .gave(0, 1);
}

#[test]
fn copy_image_is_right_on_every_platform_at_once() {
    let app = example("copy_image", &[Pocl3, Intel]);
    let output = Run::new(&app.path, &[Pocl3, Rusticl]).ok();
    output
        .times(2, "norm of the difference: 0\n")
        .times(1, "loaded embedded")
        .times(1, "built from source")
        .gave(1, 1);
    app.on(Intel, "").ok().has("norm of the difference: 0\n").gave(0, 1);
}

/// The snapshot with its first `total` lines sorted, less their counters, which must count up.
/// `load_all` reports each program as it finishes, so their order differs between runs.
#[track_caller]
fn with_progress_sorted(output: &Output, total: usize) -> String {
    let snapshot = output.snapshot();
    let mut lines: Vec<&str> = snapshot.split_inclusive('\n').collect();
    for (line, done) in lines.iter_mut().zip(1..=total) {
        let counter = format!("[{done}/{total}] ");
        let Some(rest) = line.strip_prefix(&counter) else {
            panic!("line {done} does not start with {counter:?} in:\n{snapshot}")
        };
        *line = rest;
    }
    lines[..total].sort_unstable();
    lines.concat()
}

#[test]
fn pipeline_goes_from_a_png_to_a_png() {
    let (app, folder) = (example("pipeline", &[Pocl3]), scratch());
    let mut encoder = png::Encoder::new(File::create(folder.path().join("in.png")).unwrap(), 3, 1);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.write_header().unwrap().write_image_data(&[0, 0, 200]).unwrap();
    let two = app.on(Pocl3, "in.png out.png blur invert").in_folder(folder.path()).ok();
    expect![[r#"
        blur.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        invert.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        wrote out.png
    "#]]
    .assert_eq(&with_progress_sorted(two.gave(0, 2), 2));
    let mut reader = png::Decoder::new(std::io::BufReader::new(
        File::open(folder.path().join("out.png")).unwrap(),
    ))
    .read_info()
    .unwrap();
    let mut pixels = [0; 12];
    reader.next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, [255, 255, 255, 255, 205, 205, 205, 255, 105, 105, 105, 255]);

    let sketch = app.on(Pocl3, "").env("TMPDIR", folder.path()).ok();
    expect![[r#"
        blur.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        edges.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        grey.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        invert.cl: loaded embedded binary in [time]; no first launch compiles, and a typed kernel that keeps running is then specialised
        wrote [tmp]/pipeline.png
    "#]]
    .assert_eq(&with_progress_sorted(&sketch, 4));
    app.on(Pocl3, "in.png out.png sharpen").in_folder(folder.path()).fails().reads(expect![[r#"
        error: sharpen.cl: no such filter; there are: blur.cl, edges.cl, grey.cl, invert.cl
    "#]]);
}

#[test]
fn with_ocl_compiles_nothing() {
    let app = example("with_ocl", &[Pocl3, Pocl7, Intel]);
    for driver in [Pocl3, Pocl7, Intel] {
        let cache = scratch();
        let run = app.on(driver, "").env("POCL_CACHE_DIR", cache.path()).ok();
        run.has("moved 1000 bodies; loaded embedded binary").gave(0, 1);
        assert_eq!(clkernel_tests::pocl::specialised_in(cache.path()), Vec::<String>::new());
    }
}

#[test]
fn multiply_tunes_and_then_starts_with_the_winner() {
    let (app, cache) = (example("multiply", &[Intel]), scratch());
    let run = |arguments| app.on(Intel, arguments).cache(cache.path()).ok();
    run("").has("loaded embedded binary").has("with the default values").gave(0, 1);
    run("tune").has("of 16 settings tried").lacks("passed over");
    run("").has("; tuned: ROWS=").gave(0, 1);
}
