//! Watching, through a folder of links, the paths that a directive cannot name.
//!
//! cargo reruns a script in every build if a watched path is absent. But it skips a dangling link
//! in a watched folder, and takes the later of a link's time and its target's once there is one.

use clkernel_core::digest::Digest;
use clkernel_core::os;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

/// File times are coarser than the clock, by up to two seconds.
const TICK: Duration = Duration::from_millis(5);
const MAX_TICKS: usize = 400;

/// Leaves one link to each path in `folder`. `started` is when cargo started the script.
pub fn link_all(paths: &[&Path], folder: &Path, started: SystemTime) -> io::Result<()> {
    let name = |path: &Path| Digest::of_bytes(&[path.as_os_str().as_encoded_bytes()]).to_string();
    let links: HashMap<PathBuf, &Path> =
        paths.iter().map(|&path| (folder.join(name(path)), path)).collect();
    fs::create_dir_all(folder)?;
    // A dangling link is made again in each run. It is then newer than the run's start, so its
    // target is seen to appear however old that is.
    for old in fs::read_dir(folder)?.flatten().map(|old| old.path()) {
        if !links.contains_key(&old) || !old.exists() {
            fs::remove_file(old)?;
        }
    }
    for (link, path) in links.iter().filter(|(link, _)| !link.is_symlink()) {
        os::symlink(path, link)?;
        for _ in 0..MAX_TICKS {
            if link.symlink_metadata()?.modified()? > started || is_ahead(started) {
                break;
            }
            std::thread::sleep(TICK);
            fs::remove_file(link).and_then(|()| os::symlink(path, link))?;
        }
    }
    fs::File::open(folder)?.set_modified(UNIX_EPOCH + Duration::from_secs(1))
}

/// Whether no short wait gets past this time, as after the clock was set back.
fn is_ahead(time: SystemTime) -> bool {
    time > SystemTime::now() + Duration::from_secs(2)
}
