use crate::{h100, label, soup};
use clkernel_core::digest::Digest;
use clkernel_core::format::envelope::{self, Flaw, HEADER_LEN, Kind, Record};
use clkernel_core::model::entry::{Code, Entry, Format, Label, Target};
use clkernel_core::model::identity::Identity;
use clkernel_core::model::settings::{Config, Scope, Setting};
use clkernel_core::model::signature::{AddressSpace, argument, signature};
use clkernel_core::program::{Headers, Manifest};
use clkernel_core::wire::Wire;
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
    let target = match rng.bool() {
        true => Target::Device {
            identity: Identity { device: text(rng), environment: vec![text(rng)], ..h100() },
        },
        false => Target::Portable { format: Format::SpirV, level: text(rng) },
    };
    let variant = vec![
        Setting::define(&text(rng), text(rng).into()),
        Setting::option(&text(rng), Scope::Vendor { part: text(rng) }),
    ];
    let label = Label {
        variant,
        recorded: rng.bool(),
        work_group_sizes: vec![[rng.u32(..); 3]],
        ..label(Digest([rng.u8(..); 32]), target)
    };
    let kernel = |rng: &mut Rng| {
        signature(
            text(rng),
            vec![argument(text(rng), text(rng), AddressSpace::Local)],
            rng.bool().then_some([1, 2, 3]),
        )
    };
    let code =
        |rng: &mut Rng| Code::new(Format::Ptx, (0..rng.usize(1..40)).map(|_| rng.u8(..)).collect());
    Entry {
        label,
        kernels: (0..rng.usize(..3)).map(|_| kernel(rng)).collect(),
        codes: (0..rng.usize(1..3)).map(|_| code(rng)).collect(),
    }
}

#[test]
fn an_entry_reads_back_whole_with_its_code_aligned() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let entry = any_entry(&mut rng);
        let bytes = entry.seal();
        let opened = Entry::open(&bytes).unwrap();
        assert_eq!((&opened, &Label::peek(&bytes).unwrap()), (&entry, &entry.label));
        assert!(opened.codes.iter().all(|code| {
            (code.bytes.as_ptr() as usize - bytes.as_ptr() as usize).is_multiple_of(8)
        }));
    }
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    let bytes = any_entry(&mut Rng::with_seed(2)).seal();
    for at in 0..bytes.len() {
        assert_eq!(Entry::open(&bytes[..at]), Err(Flaw::Short));
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << bit;
            let flaw = Entry::open(&flipped).unwrap_err();
            match at {
                0..8 => assert_eq!(flaw, Flaw::NotOurs),
                8..10 => assert!(matches!(flaw, Flaw::Version(_))),
                10..16 => assert!(matches!(flaw, Flaw::Malformed | Flaw::Short | Flaw::Checksum)),
                _ => assert_eq!(flaw, Flaw::Checksum),
            }
        }
    }
}

/// The checksum is made right each time, so that the bytes get as far as the field readers.
#[test]
fn no_bytes_make_a_reader_panic_or_over_allocate() {
    let mut rng = Rng::with_seed(3);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut body = any_entry(&mut rng).seal().split_off(HEADER_LEN);
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..body.len());
            match rng.u8(..4) {
                0 => body[at] = rng.u8(..),
                1 => drop(body.splice(at..at, [0xff, 0xff, 0xff, rng.u8(..)])),
                2 => body.truncate(at + 1),
                _ => body[at..].fill(rng.choice([0, 1, 0xff]).unwrap()),
            }
        }
        let (bytes, before) = (envelope::seal(Kind::Entry, &body), ALLOCATED.get());
        let opened = Entry::open(&bytes);
        accepted += usize::from(opened.is_ok());
        assert!(opened.is_err() || Label::peek(&bytes).is_ok());
        let tail = &body[rng.usize(..body.len())..];
        let _ = (
            Manifest::decode(tail),
            Headers::decode(tail),
            Config::decode(tail),
            Entry::open(tail),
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
        let sealed = envelope::seal_compressed(Kind::Text, &text);
        assert_eq!(Record::of_kind(Kind::Text, &sealed).unwrap().body().unwrap(), text);
        assert!(text.len() < 600 || sealed.len() < text.len());
    }
    let bomb = envelope::seal_compressed(Kind::Text, &vec![0; 65 << 20]);
    assert_eq!(
        Record::of_kind(Kind::Text, &bomb).unwrap().body().map(|body| body.len()),
        Err(Flaw::Malformed)
    );
}
