use clkernel_core::drivers::pocl::binary::{BITCODE, Binary};
use fastrand::Rng;

fn blob(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn file(rng: &mut Rng, path: &str) -> Vec<u8> {
    [blob(path.as_bytes()), blob(&vec![rng.u8(..); rng.usize(1..30)])].concat()
}

/// A binary as PoCL writes it, and the first of its kernels that has no generic code.
fn any_binary(rng: &mut Rng) -> (Vec<u8>, Option<String>) {
    let long = |len: usize| (len as u64).to_le_bytes();
    let (version, kernels, has_variables) = (rng.u32(9..12), rng.u32(..4), rng.bool());
    let has_variables = has_variables && version > 9;
    let mut bytes =
        [&b"poclbin\0"[..], &[7; 8], &version.to_le_bytes(), &kernels.to_le_bytes()].concat();
    bytes.extend(long(if version > 9 { 2 } else { 0 }));
    bytes.extend(
        (1 + u32::from(has_variables)).to_le_bytes().into_iter().chain([b'A'; 40]).chain([0]),
    );
    bytes.extend(long(4 * usize::from(has_variables)).into_iter().filter(|_| version > 9));
    for path in [BITCODE, "/pocl.gvar.init/0-0-0/pocl.gvar.init.so"]
        .iter()
        .take(1 + usize::from(has_variables))
    {
        let file = file(rng, path);
        bytes.extend(long(file.len()).into_iter().chain(file));
    }
    let mut bare = None;
    for name in (0..kernels).map(|index| format!("k{index}")) {
        let description =
            [&[0; 4][..], &blob(name.as_bytes()), &[0; 40], &[2, 0, 0, 0], &[0; 20]].concat();
        let mut files = file(rng, &format!("/{name}/64-1-1-goffs0/{name}.so"));
        match rng.u8(..5) {
            0 => drop(bare.get_or_insert(name)),
            _ => files.extend(file(rng, &format!("/{name}/0-0-0/{name}.so"))),
        }
        bytes.extend(
            [
                &long(16 + description.len() + files.len())[..],
                &long(files.len()),
                &description,
                &files,
            ]
            .concat(),
        );
    }
    (bytes, bare)
}

#[test]
fn a_binary_is_taken_apart_and_loses_only_its_bitcode() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (bytes, bare) = any_binary(&mut rng);
        let whole = Binary::parse(&bytes).unwrap();
        assert_eq!((whole.to_bytes(), whole.without_generic_code()), (bytes.clone(), bare));
        assert!((0..bytes.len()).step_by(7).all(|len| Binary::parse(&bytes[..len]).is_err()));

        let mut changed = whole.clone();
        changed.remove_bitcode();
        changed.set_folder_name("short");
        let changed = changed.to_bytes();
        let stripped = Binary::parse(&changed).unwrap();
        assert_eq!(changed[36..77], [&b"short"[..], &[0; 36]].concat());
        assert!(
            stripped.root.len() == whole.root.len()
                && stripped.files().iter().all(|file| file.path != BITCODE)
        );
        assert!(stripped.files()[1..] == whole.files()[1..] && stripped.kernels == whole.kernels);
    }
}

#[test]
fn damage_never_panics_or_leads_out_of_the_folder() {
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for _ in 0..20_000 {
        let mut bytes = any_binary(&mut rng).0;
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.choice([0, 1, 0xff, b'.', b'/', bytes[at] ^ 4]).unwrap();
        }
        let Ok(mut binary) = Binary::parse(&bytes) else { continue };
        accepted += 1;
        assert_eq!(binary.to_bytes(), bytes);
        assert!(binary.files().into_iter().all(|file| file.path.starts_with('/')
            && !file.path.contains("//")
            && !file.path.contains("/../")));
        binary.fill_in_preferred_multiple(8);
        assert_eq!(binary.to_bytes().len(), bytes.len());
    }
    assert!((2000..18_000).contains(&accepted), "{accepted} were accepted");
}
