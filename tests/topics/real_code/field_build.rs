//! Has `ec-gpu-gen` write the arithmetic and kernels of the prime field of 2^61 - 1.

const P: u128 = (1 << 61) - 1;

struct Mersenne;

fn limbs(n: u128) -> Vec<u32> {
    vec![n as u32, (n >> 32) as u32]
}

impl ec_gpu::GpuName for Mersenne {
    fn name() -> String {
        "Mersenne".into()
    }
}

impl ec_gpu::GpuField for Mersenne {
    fn one() -> Vec<u32> {
        limbs((1 << 64) % P)
    }
    fn r2() -> Vec<u32> {
        limbs(((1 << 64) % P).pow(2) % P)
    }
    fn modulus() -> Vec<u32> {
        limbs(P)
    }
}

fn main() {
    let source = ec_gpu_gen::SourceBuilder::new().add_fft::<Mersenne>().build_32_bit_limbs();
    // For a plain build to compare with.
    let plain = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("plain");
    std::fs::create_dir_all(&plain).unwrap();
    std::fs::write(plain.join("field.cl"), &source).unwrap();
    clkernel_build::Build::new().source("field.cl", source).compile();
}
