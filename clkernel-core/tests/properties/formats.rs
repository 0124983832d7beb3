use crate::{h100, label, soup};
use clkernel_core::digest::Digest;
use clkernel_core::format::{
    self, Flaw, HEADER_LEN, Kind, Record, open_code, open_entry, open_value, peek_entry, seal_entry,
};
use clkernel_core::model::Identity;
use clkernel_core::model::{AddressSpace, argument, signature};
use clkernel_core::model::{Code, Entry, Label};
use clkernel_core::model::{Config, Headers, Manifest};
use clkernel_core::model::{Family, Format, Target};
use clkernel_core::model::{Scope, Setting};
use clkernel_core::paste;
use fastrand::Rng;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;
thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn any_entry(rng: &mut Rng) -> Entry<'static> {
    let text = |rng: &mut Rng| soup(rng, &["a", "é", "\0", "/", "\n", "k"], 6);
    let target = match rng.u8(..3) {
        0 => Target::Portable(Family {
            format: rng.choice([Format::Native, Format::CodeObject]).unwrap(),
            name: text(rng),
            ids: (0..rng.usize(..3)).map(|_| text(rng)).collect(),
            release: Some(format!("{} {}", text(rng), text(rng))),
            serves_later: rng.bool(),
        }),
        1 => Target::Device(
            Identity { device: text(rng), environment: vec![text(rng)], ..h100() }.into(),
        ),
        _ => Target::Portable(Family::new(Format::Cubin, &text(rng))),
    };
    let variant = vec![
        Setting::define(&text(rng), text(rng).into()),
        Setting::Option(text(rng), Scope::Vendor(text(rng))),
        Setting::Requires(text(rng)),
        Setting::Assertions([rng.u8(..); 12]),
    ];
    let label = Label {
        variant,
        recorded: rng.bool(),
        work_group_sizes: vec![[rng.u32(..); 3]],
        notes: clkernel_core::model::Notes {
            answers: vec![(text(rng), rng.bool())],
            extensions: rng.bool().then(|| vec!["cl_khr_fp64".into()]),
            file: rng.bool().then(|| "kernels/a.cl".into()),
            warnings: vec!["warning: a".into(); rng.usize(..2)],
            redefined: vec![("TILE".into(), "16".into()); rng.usize(..2)],
            chosen: rng
                .bool()
                .then(|| (Default::default(), vec![vec![("N".into(), "1".into())]]).into()),
            tuned: rng.bool().then(|| {
                let (search, lists) = (Digest([rng.u8(..); 32]), Digest([rng.u8(..); 32]));
                clkernel_core::model::Tuned {
                    search,
                    lists,
                    values: vec![(text(rng), text(rng))],
                    time: rng.u64(..),
                }
                .into()
            }),
        }
        .into(),
        ..label(Digest([rng.u8(..); 32]), target)
    };
    let kernel = |rng: &mut Rng| {
        signature(
            text(rng),
            vec![argument(text(rng), text(rng), AddressSpace::Local)],
            rng.bool().then_some([1, 2, 3]),
        )
    };
    let code = |rng: &mut Rng| {
        let bytes = match rng.bool() {
            true => (0..rng.usize(1..40)).map(|_| rng.u8(..)).collect(),
            false => vec![rng.u8(..); rng.usize(200..400)],
        };
        let mut code = Code::new(rng.choice([Format::Ptx, Format::SpirV]).unwrap(), bytes);
        code.kind.architecture = rng.bool().then(|| text(rng));
        code
    };
    Entry {
        label,
        kernels: (0..rng.usize(..3)).map(|_| kernel(rng)).collect(),
        codes: (0..rng.usize(1..3)).map(|_| code(rng)).collect(),
    }
}

/// A small entry that the first release wrote.
fn entry_of_format_1() -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/format-v1/prebuilt");
    let files =
        std::fs::read_dir(folder).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
    files.min_by_key(Vec::len).unwrap()
}

#[test]
fn an_entry_reads_back_whole_with_its_code_aligned() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let entry = any_entry(&mut rng);
        let bytes = seal_entry(&entry);
        let (opened, summary) = (open_entry(&bytes).unwrap(), peek_entry(&bytes).unwrap());
        assert_eq!((&opened, &summary.label), (&entry, &entry.label));
        assert!(summary.codes.iter().eq(entry.codes.iter().map(|code| &code.kind)));
        assert_eq!(format::entry_at_start_of(&[&bytes[..], b"more"].concat()), Ok(&bytes[..]));
        let mut words = opened.codes.iter().filter(|code| code.kind.format == Format::SpirV);
        assert!(words.all(|code| {
            (code.bytes.as_ptr() as usize - bytes.as_ptr() as usize).is_multiple_of(8)
        }));
    }
}

#[test]
fn a_load_checks_only_the_code_that_it_uses() {
    let codes = [1, 2].map(|fill| Code::new(Format::Cubin, vec![fill; 5000])).to_vec();
    let mut bytes =
        seal_entry(&Entry { codes: codes.clone(), ..any_entry(&mut Rng::with_seed(6)) });
    assert!(bytes.len() < 2000, "each code is compressed");
    let at = bytes.len() - 12;
    bytes[at] ^= 1;
    assert_eq!(open_code(&bytes, 0).unwrap().codes, codes[..1]);
    assert_eq!(
        (open_code(&bytes, 1), open_entry(&bytes)),
        (Err(Flaw::Checksum), Err(Flaw::Checksum))
    );
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    for bytes in [seal_entry(&any_entry(&mut Rng::with_seed(2))), entry_of_format_1()] {
        for at in 0..bytes.len() {
            assert_eq!(open_entry(&bytes[..at]), Err(Flaw::Short));
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                let flaw = open_entry(&flipped).unwrap_err();
                match at {
                    0..8 => assert_eq!(flaw, Flaw::NotOurs),
                    // Another version that we read fails its checks instead.
                    8..10 => assert_ne!(flaw, Flaw::NotOurs),
                    10..16 => {
                        assert!(matches!(flaw, Flaw::Malformed | Flaw::Short | Flaw::Checksum))
                    }
                    _ => assert_eq!(flaw, Flaw::Checksum),
                }
            }
        }
    }
}

/// The checksum is made right each time, so that the bytes get as far as the field readers.
#[test]
fn no_bytes_make_a_reader_panic_or_over_allocate() {
    let (mut rng, old) = (Rng::with_seed(3), entry_of_format_1());
    let mut accepted = 0;
    for round in 0..20_000 {
        let (version, mut body) = match round % 4 {
            0 => (1, old.clone()),
            // Deflating would take most of this test's time.
            _ => (
                format::LATEST,
                seal_entry(&Entry {
                    codes: vec![Code::new(Format::Ptx, vec![7; 30])],
                    ..any_entry(&mut rng)
                }),
            ),
        };
        let codes = body.split_off(Record::at_start_of(&body).unwrap().bytes.len());
        body.drain(..HEADER_LEN);
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..body.len());
            match rng.u8(..4) {
                0 => body[at] = rng.u8(..),
                1 => drop(body.splice(at..at, [0xff, 0xff, 0xff, rng.u8(..)])),
                2 => body.truncate(at + 1),
                _ => body[at..].fill(rng.choice([0, 1, 0xff]).unwrap()),
            }
        }
        let tail = &body[rng.usize(..body.len())..];
        let bytes = [format::seal(version, Kind::Entry, &body), codes].concat();
        let others = [Kind::Manifest, Kind::Headers, Kind::Config, Kind::Layout]
            .map(|kind| format::seal(format::LATEST, kind, tail));
        let before = ALLOCATED.get();
        let opened = open_entry(&bytes);
        accepted += usize::from(opened.is_ok());
        assert!(opened.is_err() || peek_entry(&bytes).is_ok());
        let _ = (
            open_value::<Manifest>(Kind::Manifest, &others[0]),
            open_value::<Headers>(Kind::Headers, &others[1]),
            open_value::<Config>(Kind::Config, &others[2]),
            open_value::<paste::Layout>(Kind::Layout, &others[3]),
            open_entry(tail),
        );
        assert!(ALLOCATED.get() - before <= 2048 + 64 * bytes.len());
    }
    assert!((500..15_000).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn compressed_records_read_back_and_cannot_inflate_without_bound() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..100 {
        let text = soup(&mut rng, &["kernel ", "void ", "\n", "é"], 400).into_bytes();
        let sealed = format::seal_text(&text);
        assert_eq!(Record::of_kind(Kind::Text, &sealed).unwrap().body().unwrap(), text);
        assert!(text.len() < 600 || sealed.len() < text.len());
    }
    let mut bomb =
        format::seal(1, Kind::Text, &miniz_oxide::deflate::compress_to_vec(&vec![0; 65 << 20], 1));
    bomb[11] = 1;
    let checksum = Digest::of_bytes(&[&bomb[..16], &bomb[HEADER_LEN..]]);
    bomb[16..HEADER_LEN].copy_from_slice(&checksum.0);
    assert_eq!(
        Record::of_kind(Kind::Text, &bomb).unwrap().body().map(|body| body.len()),
        Err(Flaw::Malformed)
    );
}
