//! Source files as people save them, brought to one form: no BOM, `\n` line ends, a final newline.
//!
//! Keys are made from this form, so they do not depend on a checkout's line endings.
//! Bytes that are not UTF-8 are kept: compilers take them in comments and strings.

use super::limits::MAX_FILE_SIZE;

/// Why bytes are no source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadText {
    #[error("the source is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20)]
    TooLarge,
    #[error("line {0} has a NUL byte, so it is not source text")]
    Nul(usize),
    #[error("it is UTF-32; save it as UTF-8")]
    Utf32,
    #[error("it starts as UTF-16 but is not valid UTF-16; save it as UTF-8")]
    BadUtf16,
}

/// The clean form of a file's bytes, which may be UTF-16.
pub fn clean_file(bytes: Vec<u8>) -> Result<Vec<u8>, BadText> {
    match bytes[..] {
        _ if bytes.len() > MAX_FILE_SIZE => Err(BadText::TooLarge),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err(BadText::Utf32),
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0xff, 0, ..] => {
            clean(from_utf16(&bytes, u16::from_le_bytes)?)
        }
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0xff, ..] => {
            clean(from_utf16(&bytes, u16::from_be_bytes)?)
        }
        _ => clean(bytes),
    }
}

/// The clean form of a string.
pub fn clean_string(text: &str) -> Result<Vec<u8>, BadText> {
    if text.len() > MAX_FILE_SIZE { Err(BadText::TooLarge) } else { clean(text.into()) }
}

fn clean(mut text: Vec<u8>) -> Result<Vec<u8>, BadText> {
    let marks = text.chunks(3).take_while(|chunk| *chunk == "\u{feff}".as_bytes()).count();
    text.drain(..3 * marks);
    // DOS editors end a file with Ctrl-Z.
    text.pop_if(|last| *last == 0x1a);
    if text.contains(&b'\r') {
        let mut previous = 0;
        text.retain_mut(|byte| {
            let is_second_half = *byte == b'\n' && previous == b'\r';
            previous = *byte;
            if *byte == b'\r' {
                *byte = b'\n';
            }
            !is_second_half
        });
    }
    if text.contains(&0) {
        let line =
            text.iter().take_while(|&&byte| byte != 0).filter(|&&byte| byte == b'\n').count() + 1;
        return Err(BadText::Nul(line));
    }
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    Ok(text)
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Vec<u8>, BadText> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    let text = text.ok().filter(|_| rest.is_empty());
    text.map(String::into_bytes).ok_or(BadText::BadUtf16)
}

#[cfg(test)]
mod tests {
    use super::{BadText, clean_file};

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let line = |rng: &mut fastrand::Rng| -> String {
                (0..rng.usize(2..12))
                    .map(|_| rng.choice(['a', ' ', '\\', '"', '#', '/']).unwrap())
                    .collect()
            };
            let lines: Vec<String> = (0..rng.usize(1..6)).map(|_| line(&mut rng) + "é𝄞").collect();
            let end = rng.choice(["\n", "\r\n", "\r"]).unwrap();
            let saved = format!(
                "{}{}{}",
                rng.choice(["", "\u{feff}"]).unwrap(),
                lines.join(end),
                rng.choice(["", end]).unwrap()
            );
            let bytes = match rng.u8(..3) {
                0 => saved.into_bytes(),
                1 => saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => saved.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            };
            assert_eq!(clean_file(bytes).unwrap(), (lines.join("\n") + "\n").into_bytes());
        }
    }

    #[test]
    fn any_bytes_give_clean_text_or_a_reason() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let bytes = (0..rng.usize(..9))
                .map(|_| rng.choice([0, 0xff, 0xfe, 0xd8, b'a', b'\r', b'\n']).unwrap());
            match clean_file(bytes.collect()) {
                Ok(text) => {
                    assert!(text.ends_with(b"\n") && !text.contains(&0) && !text.contains(&b'\r'))
                }
                Err(why) => assert_ne!(why, BadText::TooLarge),
            }
        }
    }

    #[test]
    fn a_nul_is_reported_with_its_line() {
        assert_eq!(clean_file(b"one\r\ntwo\r\nthr\0ee".to_vec()), Err(BadText::Nul(3)));
    }
}
