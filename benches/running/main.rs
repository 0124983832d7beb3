//! `running NAME...` times those programs' kernels; see the probe's `running.rs`.

use clkernel_runtime::launch::Local;
use probe::running::BLUR;

clkernel_runtime::bindings!();

fn main() -> probe::Result {
    let words: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    if words[0] != "running" {
        probe::main(clkernel_runtime::programs!());
        return Ok(());
    }
    let context = probe::context()?;
    let (steady, bloom, sharpen) =
        (steady::load(&context)?, bloom::load(&context)?, sharpen::load(&context)?);
    let typed: probe::running::Typed<'_> = &|name, queue, grid, memory, side| {
        let (mut it, (radius, block, room)) = (memory.to_vec(), BLUR);
        macro_rules! launch {
            ($($kernel:ident)*) => {
                match (name, &mut it[..]) {
                    $((stringify!($kernel), [out, input]) => steady.$kernel(queue, grid, out, input),)*
                    ("bloom_mix", [a, b, out]) => bloom.bloom_mix(queue, grid, a, b, out, side, side),
                    ("bloom_hblur", [input, out]) => bloom.bloom_hblur(
                        queue, grid, input, out, radius, side, side, block, Local::new(room * 4),
                    ),
                    ("sharpen_mix", [a, b, out]) => {
                        sharpen.sharpen_mix(queue, grid, a, b, out, side, side, 0.5, 0.5)
                    }
                    ("sharpen_hblur", [input, out, weights]) => sharpen.sharpen_hblur(
                        queue, grid, input, out, weights, radius, side, side, block, Local::new(room * 4),
                    ),
                    _ => return None,
                }
            };
        }
        // SAFETY: these are the arguments of the untyped launches.
        let event = unsafe {
            launch!(gemm nbody tables doubles integers calls arrays sine transpose reduce)
        };
        Some(event.map_err(Into::into))
    };
    for name in &words[1..] {
        probe::running::print(&clkernel_runtime::programs!().get(name)?, &context, typed)?;
    }
    Ok(())
}
