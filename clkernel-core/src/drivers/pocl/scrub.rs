//! Taking what is random out of an exported binary, so that equal programs give equal entries.

use super::binary::Binary;

/// Puts the files in order.
pub fn make_reproducible(binary: &mut Binary<'_>) {
    let lists =
        binary.root.iter_mut().chain(binary.kernels.iter_mut().map(|kernel| &mut kernel.files));
    lists.for_each(|files| files.sort_by_key(|file| file.path));
}
