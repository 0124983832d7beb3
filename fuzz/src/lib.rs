//! What the fuzz targets share.

use clkernel_core::digest::Digest;
use clkernel_core::format::{HEADER_LEN, MAGIC};
use clkernel_core::model::Header;
use clkernel_core::paste::{File, Files, OpenError};
use std::sync::Arc;

/// Up to four files from one input, split at NUL bytes. The first is the program.
pub struct Tree(Vec<Arc<File>>);

impl Tree {
    pub fn new(data: &[u8]) -> Self {
        let text = |part: &[u8]| {
            part.iter().copied().filter(|&byte| byte != b'\r').chain(*b"\n").collect()
        };
        Self(
            data.split(|&byte| byte == 0)
                .take(4)
                .map(|it| Arc::new(File::parse(text(it))))
                .collect(),
        )
    }

    pub fn roots() -> [String; 1] {
        ["0.h".to_owned()]
    }
}

impl Files for Tree {
    /// A name's first byte picks the file, so that most names find one.
    fn find(&mut self, _: &str, header: &Header) -> Option<String> {
        let index = usize::from(header.name.bytes().next()? % 4);
        (index < self.0.len() && !header.name.starts_with("opencl")).then(|| format!("{index}.h"))
    }

    fn open(&mut self, name: &str) -> Result<Arc<File>, OpenError> {
        Ok(self.0[usize::from(name.as_bytes()[0] - b'0')].clone())
    }
}

/// The input with each record's checksum made right, so that a change reaches the body's parser.
pub fn with_checksums(data: &[u8]) -> Vec<u8> {
    const FIELDS: usize = 16;
    let (mut bytes, mut at) = (data.to_vec(), 0);
    while let Some(header) = bytes.get(at..at + HEADER_LEN) {
        let len = u32::from_le_bytes(header[12..FIELDS].try_into().unwrap()) as usize;
        let body = bytes.get(at + HEADER_LEN..at + HEADER_LEN + len);
        let Some(body) = body.filter(|_| header.starts_with(&MAGIC)) else {
            at += 1;
            continue;
        };
        let checksum = Digest::of_bytes(&[&header[..FIELDS], body]);
        bytes[at + FIELDS..at + HEADER_LEN].copy_from_slice(&checksum.0);
        at += HEADER_LEN + len;
    }
    bytes
}
