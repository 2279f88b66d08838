//! Finding which of all that the sandbox hides a command cannot do without.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::data::text::pattern;

/// The fewest of `candidates` that are enough, given that all of them together are and that none at all is not.
///
/// It halves them, so one among a thousand takes some twenty tries.
pub fn fewest<T: Clone>(candidates: &[T], is_enough: &mut impl FnMut(&[T]) -> bool) -> Vec<T> {
    fewest_beside(&[], candidates, is_enough)
}

fn fewest_beside<T: Clone>(given: &[T], candidates: &[T], is_enough: &mut impl FnMut(&[T]) -> bool) -> Vec<T> {
    if candidates.len() <= 1 {
        return candidates.to_vec();
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let with_first = [given, first].concat();
    if is_enough(&with_first) {
        return fewest_beside(given, first, is_enough);
    }
    let of_second = fewest_beside(&with_first, second, is_enough);
    let with_second = [given, &of_second].concat();
    if is_enough(&with_second) {
        return of_second;
    }
    [fewest_beside(&with_second, first, is_enough), of_second].concat()
}

/// The absolute paths in a text, and those that start at the home directory.
pub fn paths_in(text: &str) -> BTreeSet<&str> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)(?:^|[\s'"`‘(=\[]|(?:file|unix)://)((?:~|\$HOME)?/[^\s'"`’():;,\]]+)"#));
    PATH.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str().trim_end_matches('.'))).collect()
}

/// The words of a text that could be the name of a variable.
pub fn names_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.len() > 2 && (word.contains('_') || !word.contains(char::is_lowercase))).collect()
}

/// The variables that a shell would fill into a text.
pub fn variables_read_by(text: &str) -> BTreeSet<&str> {
    static READ: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?([A-Za-z_][A-Za-z0-9_]*)"));
    READ.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// Whether a line of output says that a file could not be used.
pub fn complains_of_a_file(line: &str) -> bool {
    const WORDS: [&str; 9] = [
        "nonexistent",
        "no such",
        "not found",
        "not exist",
        "read-only",
        "cannot open",
        "can't open",
        "enoent",
        "erofs",
    ];
    let lower = line.to_lowercase();
    WORDS.iter().any(|words| lower.contains(words)) || complains_of_a_refusal(line)
}

/// Whether it says that the system refused.
pub fn complains_of_a_refusal(line: &str) -> bool {
    let line = line.to_lowercase();
    ["denied", "not permitted", "eacces"].iter().any(|words| line.contains(words))
}

/// Whether such a line may be about writing.
pub fn complains_of_a_write(line: &str) -> bool {
    let line = line.to_lowercase();
    ["read-only", "erofs", "cannot create", "cannot touch", "mkdir"].iter().any(|words| line.contains(words))
}

/// Whether output says that a registry wants a login.
pub fn asks_for_a_login(output: &str) -> bool {
    static ASKS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\bE?401\b|unauthori[sz]ed|authentication (?:required|failed)|ENEEDAUTH"));
    ASKS.is_match(output)
}

/// Whether output says that a program tried to reach the internet without the proxy.
pub fn shows_a_direct_connection(output: &str) -> bool {
    static DIRECT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)network is unreachable|ENETUNREACH|EAI_AGAIN|temporary failure in name res|could not resolve host",
        )
    });
    DIRECT.is_match(output)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::fewest;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]
        #[test]
        fn exactly_the_needed_ones_are_found_in_few_tries(needed in prop::collection::btree_set(0..200_u32, 1..4)) {
            let (all, mut tries) = (Vec::from_iter(0..200), 0);
            let found = fewest(&all, &mut |some| {
                tries += 1;
                needed.iter().all(|one| some.contains(one))
            });
            prop_assert!(tries <= 16 * needed.len());
            prop_assert_eq!(found, Vec::from_iter(needed));
        }
    }
}
