//! Pictures as 8-bit RGBA, and PNG files.

use png::{BitDepth, ColorType, Transformations};
use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// Coloured rings, for a run with no input.
    pub fn sample() -> Self {
        let pixel = |i: i32| {
            let (x, y) = (i % 500 - 250, i / 500 - 150);
            let ring = ((x * x + y * y).isqrt() / 30) as u8;
            [ring % 2 * 200 + 40, ring % 3 * 110, 255 - ring * 25, 255]
        };
        Self { width: 500, height: 300, pixels: (0..500 * 300).map(pixel).collect() }
    }

    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder
            .set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        let samples = bytes[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
        let pixels = samples.map(|sample| match *sample {
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue, alpha] => [red, green, blue, alpha],
            _ => unreachable!("the decoder adds an alpha channel"),
        });
        Ok(Self { width: frame.width, height: frame.height, pixels: pixels.collect() })
    }

    pub fn write(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let mut encoder =
            png::Encoder::new(BufWriter::new(File::create(path)?), self.width, self.height);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(BitDepth::Eight);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}
