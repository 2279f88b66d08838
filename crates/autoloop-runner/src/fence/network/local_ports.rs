//! The ports on which this machine has a server. The kernel's table says so, and none of them is connected to.

use std::collections::BTreeSet;
use std::fs;

const LISTENING: &str = "0A";

pub(super) fn listening() -> BTreeSet<u16> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
    let port = |row: &str| {
        let mut columns = row.split_whitespace();
        let (address, state) = (columns.nth(1)?, columns.nth(1)?);
        u16::from_str_radix(address.rsplit(':').next()?, 16).ok().filter(|_| state == LISTENING)
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(port).collect()
}
