//! What `/proc` says about processes.

use plugd_confine::descendants_with_groups;
use std::collections::{BTreeMap, HashMap};
use std::fs;

/// The command line of each descendant of this process, by pid. A zombie has none, and is left out.
pub fn descendants() -> BTreeMap<u32, String> {
    let command_line = |(pid, _)| {
        let words = fs::read(format!("/proc/{pid}/cmdline")).ok().filter(|words| !words.is_empty())?;
        Some((pid, String::from_utf8_lossy(&words).replace('\0', " ").trim_end().into()))
    };
    descendants_with_groups().into_iter().filter_map(command_line).collect()
}

/// What each of a process's descriptors leads to, by number.
pub fn open_files(pid: u32) -> BTreeMap<String, String> {
    let target = |entry: fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, fs::read_link(entry.path()).ok()?.to_string_lossy().into_owned()))
    };
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().filter_map(target).collect()
}

/// For each descendant of this process, the bytes in the whole tree of the child that it comes from. They are summed as
/// PSS, which divides a shared page among those that map it.
pub fn memory_of_trees() -> HashMap<u32, u64> {
    let (mut roots, mut sums) = (HashMap::new(), HashMap::new());
    // A parent is listed before its children.
    for (pid, _) in descendants_with_groups() {
        let Some(parent) = number_in(pid, "status", "PPid:") else { continue };
        let root = roots.get(&(parent as u32)).copied().unwrap_or(pid);
        roots.insert(pid, root);
        *sums.entry(root).or_insert(0) += number_in(pid, "smaps_rollup", "Pss:").unwrap_or(0) * 1024;
    }
    roots.into_iter().map(|(pid, root)| (pid, sums[&root])).collect()
}

fn number_in(pid: u32, file: &str, label: &str) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    String::from_utf8_lossy(&bytes)
        .lines()
        .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
}
