//! Taking what is random out of an exported binary, so that equal programs give equal entries.

use super::binary::{BITCODE, Binary};
use crate::lists::{List, sort_by};
use std::path::Path;

/// What follows the cache folder in the path of the temporary file that PoCL compiles.
const TEMPORARY: &[u8] = b"/tempfile_XXXXXX.cl";
const FIXED_PART: usize = "/tempfile_".len();

/// Puts the files in order, and blanks the bitcode's source path, which is in `cache_folder`.
pub fn make_reproducible(binary: &mut Binary<'_>, cache_folder: &Path) {
    let lists =
        binary.root.iter_mut().chain(binary.kernels.iter_mut().map(|kernel| &mut kernel.files));
    lists.for_each(|files| sort_by(files, |a, b| a.path.cmp(b.path)));
    for file in binary.root.iter_mut().flatten().filter(|file| file.path == BITCODE) {
        blank_path(file.bytes.to_mut(), cache_folder.as_os_str().as_encoded_bytes());
    }
}

/// The path is in the bitcode twice: near its end as bytes, and near its start as a run of 7-bit
/// or 8-bit characters at any bit. Other characters of the same number change nothing else.
fn blank_path(bitcode: &mut [u8], folder: &[u8]) -> Option<()> {
    let start = [folder, &TEMPORARY[..FIXED_PART]].concat();
    let at = bitcode.windows(start.len()).rposition(|window| window == start)?;
    let plain = bitcode.get_mut(at..at + folder.len() + TEMPORARY.len())?;
    let (path, blank) = (plain.to_vec(), [&vec![b'_'; folder.len()], TEMPORARY].concat());
    plain.copy_from_slice(&blank);

    let width = if path.is_ascii() { 7 } else { 8 };
    let bits = |text: &[u8]| -> Vec<u8> {
        text.iter().flat_map(|c| (0..width).map(move |bit| c >> bit & 1)).list()
    };
    let (old, new) = (bits(&path), bits(&blank));
    let holds_path = |first: &usize| {
        old.iter().zip(*first..).all(|(bit, at)| bitcode[at / 8] >> (at % 8) & 1 == *bit)
    };
    let first = (0..(bitcode.len() * 8).checked_sub(old.len())?).find(holds_path)?;
    for ((old, new), at) in old.iter().zip(new).zip(first..) {
        bitcode[at / 8] ^= (old ^ new) << (at % 8);
    }
    Some(())
}
