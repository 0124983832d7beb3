//! The GPUs that `ocloc query SUPPORTED_DEVICES` lists.

use clkernel_core::drivers::intel::gpu::device_id;
use clkernel_core::lists::sorted;
use std::collections::{HashMap, HashSet};

/// The answer's tables. A version, such as `0x311c004`, is one revision of one GPU.
#[derive(Default)]
pub struct Listing {
    ids: HashMap<String, Vec<u16>>,
    /// Each name, and the version that was sold under it.
    names: Vec<(String, String)>,
    families: Vec<(String, Vec<String>)>,
}

impl Listing {
    pub fn parse(yaml: &str) -> Self {
        let (mut listing, mut section, mut version) = (Self::default(), "", "");
        for (key, value) in yaml.lines().filter_map(|line| line.split_once(':')) {
            match (section, key.trim(), value.trim()) {
                (_, name, "") => section = name,
                ("ip_to_dev_rev_id", "- ip", value) => version = value,
                ("ip_to_dev_rev_id", "device_id", id) => {
                    listing.ids.entry(version.to_owned()).or_default().extend(device_id(id));
                }
                ("acronym", name, value) => listing.names.push((name.to_owned(), value.to_owned())),
                ("family_groups" | "release_groups", name, list) => {
                    let versions = list.trim_matches(['[', ']']).split(',');
                    listing
                        .families
                        .push((name.to_owned(), versions.map(|it| it.trim().to_owned()).collect()));
                }
                _ => {}
            }
        }
        listing
    }

    /// The name and the ids of each GPU that a name, a family, `all` or an id means.
    pub fn select(&self, wanted: &str) -> Vec<(&str, Vec<String>)> {
        let is_meant = |(name, version): &&(String, String)| {
            wanted == "all"
                || name == wanted
                || self
                    .families
                    .iter()
                    .any(|(it, members)| it == wanted && members.contains(version))
                || device_id(wanted)
                    .zip(self.ids.get(version))
                    .is_some_and(|(id, ids)| ids.contains(&id))
        };
        let mut seen = HashSet::new();
        let meant = self.names.iter().filter(is_meant).filter(|(_, version)| seen.insert(version));
        let spelled = |ids: &[u16]| sorted(ids.iter().map(|id| format!("{id:#06x}")).collect());
        meant
            .filter_map(|(name, version)| Some((&**name, spelled(self.ids.get(version)?))))
            .collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(name, _)| &**name)
    }
}

#[test]
fn any_listing_reads_back_and_no_damage_panics() {
    let mut rng = fastrand::Rng::with_seed(19);
    for _ in 0..200 {
        let ids: Vec<u16> = (0..rng.u16(1..6)).map(|gpu| gpu << 12 | rng.u16(..4096)).collect();
        let each = |line: &dyn Fn(usize, &u16) -> String| {
            String::from_iter(ids.iter().enumerate().map(|(at, id)| line(at, id)))
        };
        let text = format!(
            "ocloc:\n  ip_to_dev_rev_id:\n{}  acronym:\n{}  family_groups:\n    xe: [0x10, 0x99]\n",
            each(&|at, id| format!(
                "    - ip: 0x1{at}\n      revision_id: 0\n      device_id: {id:#x}\n"
            )),
            each(&|at, _| format!("    gpu{at}: 0x1{at}\n    alias{at}: 0x1{at}\n")),
        )
        .replace('\n', rng.choice(["\n", "\r\n"]).unwrap());
        let (listing, at) = (Listing::parse(&text), rng.usize(..ids.len()));
        let (name, id) = (format!("gpu{at}"), format!("{:#06x}", ids[at]));
        assert_eq!(listing.select(&id), [(&*name, vec![id.clone()])]);
        assert_eq!(listing.select(&format!("alias{at}"))[0].1, [id]);
        assert_eq!([ids.len(), 1, 0], ["all", "xe", "xe2"].map(|it| listing.select(it).len()));
        assert!(Listing::parse(&text[..rng.usize(..text.len())]).select("all").len() <= ids.len());
    }
}
