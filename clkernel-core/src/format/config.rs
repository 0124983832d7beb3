//! The record of a program's settings. Executables of every release are read, so both versions
//! are frozen.

use super::envelope::{self, Flaw, Kind, Record};
use super::frozen::{each, frozen_struct};
use super::{entry_v1, entry_v2};
use crate::model::settings::Config;
use crate::wire::Wire;

frozen_struct!(Version1 {
    settings: Vec<entry_v1::Setting>,
    variants: Vec<Vec<entry_v1::Setting>>,
    work_group_sizes: Vec<[u32; 3]>,
    source_only: bool,
    share_nvidia: bool,
});
frozen_struct!(Version2 {
    settings: Vec<entry_v2::Setting>,
    variants: Vec<Vec<entry_v2::Setting>>,
    work_group_sizes: Vec<[u32; 3]>,
    source_only: bool,
    share_nvidia: bool,
    has_device_variants: bool,
});

/// The settings as a record.
pub fn seal(config: &Config) -> Vec<u8> {
    let config = config.clone();
    let stored = Version2 {
        settings: each(config.settings),
        variants: config.variants.into_iter().map(each).collect(),
        work_group_sizes: config.work_group_sizes,
        source_only: config.source_only,
        share_nvidia: config.share_nvidia,
        has_device_variants: config.has_device_variants,
    };
    envelope::seal_compressed(2, Kind::Config, &stored.encode())
}

/// Checks and reads the record.
pub fn open(bytes: &[u8]) -> Result<Config, Flaw> {
    let record = Record::of_kind(Kind::Config, bytes)?;
    if record.version() == 1 {
        let stored = Version1::decode(&record.body()?)?;
        return Ok(Config {
            settings: each(stored.settings),
            variants: stored.variants.into_iter().map(each).collect(),
            work_group_sizes: stored.work_group_sizes,
            source_only: stored.source_only,
            share_nvidia: stored.share_nvidia,
            has_device_variants: false,
        });
    }
    let stored = Version2::decode(&record.body()?)?;
    Ok(Config {
        settings: each(stored.settings),
        variants: stored.variants.into_iter().map(each).collect(),
        work_group_sizes: stored.work_group_sizes,
        source_only: stored.source_only,
        share_nvidia: stored.share_nvidia,
        has_device_variants: stored.has_device_variants,
    })
}
