//! This machine: its paths, files, clock and sleep. Nothing here knows of a run.

pub(crate) mod awake;
pub(crate) mod clock;
pub(crate) mod disk_files;
pub(crate) mod files;
pub(crate) mod paths;
pub(crate) mod shim;
pub(crate) mod temp;

/// This process's variables, as far as they are text and not empty.
pub(crate) fn variables() -> std::collections::BTreeMap<String, String> {
    let text =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    text.filter(|(_, value)| !value.is_empty()).collect()
}

/// How many bytes of memory this machine, or its container, has.
pub(crate) fn memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return 0 };
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

/// How many of those bytes more programs could take.
pub(crate) fn free_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return 0 };
    system.refresh_memory();
    // A container's own figure counts its cache of files as taken.
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX))
}

/// How many bytes the files take that this machine keeps only in memory, such as those of a `tmpfs`.
pub(crate) fn memory_in_files() -> u64 {
    let table = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let kilobytes = table.lines().find_map(|line| line.strip_prefix("Shmem:")?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0_u64) * 1024
}

/// The socket files of the servers that run on this machine, with no link in their paths. Only Linux lists them.
pub(crate) fn sockets() -> Vec<std::path::PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths: std::collections::BTreeSet<_> =
        table.lines().filter_map(|line| line.get(line.find(" /")? + 1..)).collect();
    paths.into_iter().filter_map(|path| std::fs::canonicalize(path).ok()).collect()
}
