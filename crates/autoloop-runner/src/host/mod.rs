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
