//! Apple's driver, which is part of macOS. It has not been run.

use super::PLAIN;
use super::driver::{Configuration, Driver};
use crate::cl::Device;

const SYSTEM_VERSION: &str = "/System/Library/CoreServices/SystemVersion.plist";

pub static DRIVER: Driver = Driver { name: "Apple", configuration, ..PLAIN };

/// It refuses binaries after a point update of the system, and between Rosetta and a native
/// process, though its version stays the same.
fn configuration(_: Device) -> Option<Configuration> {
    let list = std::fs::read_to_string(SYSTEM_VERSION).unwrap_or_default();
    let build = format!("system build={}", system_build(&list).unwrap_or("unknown"));
    let process = format!("process architecture={}", std::env::consts::ARCH);
    Some(Configuration { file: SYSTEM_VERSION.into(), settings: vec![build, process] })
}

fn system_build(list: &str) -> Option<&str> {
    let (_, rest) = list.split_once("<key>ProductBuildVersion</key>")?;
    Some(rest.split_once("<string>")?.1.split_once("</string>")?.0)
}

#[test]
fn the_build_is_the_string_after_its_key() {
    let list = "<key>BuildID</key><string>A</string><key>ProductBuildVersion</key>\n\t<string>24F74</string>";
    assert_eq!((system_build(list), system_build(&list[..70])), (Some("24F74"), None));
}
