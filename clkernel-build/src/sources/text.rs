//! Source files as people save them, brought to one form: no BOM, `\n` line ends, a final newline.
//!
//! Keys are made from this form, so they do not depend on a checkout's line endings.
//! Bytes that are not UTF-8 are kept: compilers take them in comments and strings.

use clkernel_core::include::MAX_FILE_SIZE;
use std::io::Read;
use std::path::Path;

/// Reads a file. The error says what is wrong with it, without naming it.
pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    if !std::fs::metadata(path).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a plain file".into());
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    file.take(MAX_FILE_SIZE as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    normalize(bytes)
}

pub fn normalize(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    if bytes.len() > MAX_FILE_SIZE {
        return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20));
    }
    let mut text = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err("it is UTF-32; save it as UTF-8".into());
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0xff, 0, ..] => {
            from_utf16(&bytes, u16::from_le_bytes)?
        }
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0xff, ..] => {
            from_utf16(&bytes, u16::from_be_bytes)?
        }
        _ => bytes,
    };
    while text.starts_with("\u{feff}".as_bytes()) {
        text.drain(..3);
    }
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
        return Err(format!("line {line} has a NUL byte, so it is not source text"));
    }
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    Ok(text)
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Vec<u8>, String> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    let text = text.ok().filter(|_| rest.is_empty());
    text.map(String::into_bytes)
        .ok_or_else(|| "it starts as UTF-16 but is not valid UTF-16; save it as UTF-8".into())
}

#[cfg(test)]
mod tests {
    use super::normalize;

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
            assert_eq!(normalize(bytes).unwrap(), (lines.join("\n") + "\n").into_bytes());
        }
    }

    #[test]
    fn any_bytes_give_clean_text_or_a_reason() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let bytes = (0..rng.usize(..9))
                .map(|_| rng.choice([0, 0xff, 0xfe, 0xd8, b'a', b'\r', b'\n']).unwrap());
            match normalize(bytes.collect()) {
                Ok(text) => {
                    assert!(text.ends_with(b"\n") && !text.contains(&0) && !text.contains(&b'\r'))
                }
                Err(why) => assert!(why.contains("UTF-") || why.contains("NUL"), "{why}"),
            }
        }
    }

    #[test]
    fn a_nul_is_reported_with_its_line() {
        assert!(normalize(b"one\r\ntwo\r\nthr\0ee".to_vec()).unwrap_err().starts_with("line 3 "));
    }
}
