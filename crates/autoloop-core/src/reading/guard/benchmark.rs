//! The files that take a number, as opposed to those that it is a number of.

use std::collections::BTreeSet;

use super::checks::is_expectation;
use crate::reading::code::Language;
use crate::reading::files::fits;
use crate::reading::shell::{Callee, Operator, callees, join, parse};

const WORDS_READ: usize = 2000;
/// These measure the files that they are given, or the output that is piped to them.
const COUNTERS: &str = "wc du stat ls cat head tail grep rg gzip brotli xz zstd awk jq sed cut";
const TIMERS: &str = "time */time hyperfine perf valgrind";
const MEASURING_WORDS: [&str; 8] = ["bench", "perf", "measure", "score", "eval", "metric", "timing", "profil"];
const DATA_WORDS: [&str; 6] = ["bench", "data", "input", "sample", "corpus", "workload"];
/// A page's own files are no code to us, and no data either.
const OF_PAGES: &str = "*.html *.css *.scss *.svg";

/// The scripts and the data of a number's command, of those that `read` finds.
pub(super) fn files(command: &str, read: &mut impl FnMut(&str) -> Option<String>) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    follow(command, true, &mut files, read);
    files
}

/// Whether a file is among the project's benchmarks, which a command such as `cargo bench` runs without naming them.
pub(super) fn is_benchmark(path: &str) -> bool {
    path.split('/').any(|name| fits("bench benches benchmark benchmarks bench.* bench_* benchmark.* benchmark_*", name))
}

/// Whether a script is named like one that takes a number.
pub(super) fn measures(path: &str) -> bool {
    MEASURING_WORDS.iter().any(|word| path.contains(word))
}

fn follow(
    script: &str,
    is_outermost: bool,
    files: &mut BTreeSet<String>,
    read: &mut impl FnMut(&str) -> Option<String>,
) {
    let (statements, called) = (parse(script), callees(script, ""));
    let called = called.iter().filter_map(|callee| match callee {
        Callee::Script(path) | Callee::Program(path) => Some(path),
        _ => None,
    });
    // What is timed from outside, or has its output counted, prints no number of its own. It is the product.
    let is_timed = script.contains("date +");
    let mut judged = BTreeSet::new();
    for (at, statement) in statements.iter().enumerate() {
        let text = &script[statement.span.clone()];
        let words =
            Vec::from_iter(text.split(|c: char| c.is_whitespace() || "<=\"'".contains(c)).filter(|it| !it.is_empty()));
        let piped_to = statements[at..].windows(2).take_while(|pair| pair[0].end == Operator::Pipe);
        let is_counted = piped_to
            .map(|pair| &script[pair[1].span.clone()])
            .any(|next| next.contains("wc ") || next.contains("grep -c"));
        let paths = words.iter().map(|word| join("", word));
        if is_timed || is_counted || words.iter().any(|word| fits(TIMERS, word)) {
            judged.extend(paths.clone().map(|path| path.rsplit('/').next().unwrap_or_default().to_owned()));
        }
        if is_outermost && !is_counted && words.first().is_some_and(|program| !fits(COUNTERS, program)) {
            let written = text.split('>').skip(1).filter_map(|rest| rest.split_whitespace().next());
            let written = Vec::from_iter(written.map(|word| join("", word)));
            files.extend(paths.skip(1).filter(|path| is_data(path) && !written.contains(path) && read(path).is_some()));
        }
    }
    for path in called {
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_new = (measures(path) || (is_outermost && !judged.contains(name))) && !files.contains(path);
        let Some(text) = is_new.then(|| read(path)).flatten() else { continue };
        files.insert(path.clone());
        let named = text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c)).filter(|it| it.contains('.'));
        let named = named.take(WORDS_READ).map(|word| join("", word));
        let is_input = |path: &String| is_expectation(path) || DATA_WORDS.iter().any(|word| path.contains(word));
        files.extend(named.filter(|path| is_input(path) && is_data(path) && read(path).is_some()));
        if Language::of(path).is_none() {
            follow(&text, false, files, read);
        }
    }
}

fn is_data(path: &str) -> bool {
    !path.is_empty() && !path.ends_with(".sh") && !fits(OF_PAGES, path) && Language::of(path).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_takes_the_number_is_fixed_and_what_is_measured_is_not() {
        let project = [
            ("bench.py", "import app; open('data/words.txt'); open('notes.txt')"),
            ("run.sh", "sh app.sh; python3 tools/score.py; wc -c style.css"),
            ("tools/score.py", ""),
            ("app.py", ""),
            ("app.sh", ""),
            ("style.css", ""),
            ("notes.txt", ""),
            ("data/words.txt", ""),
        ];
        let mut read = |path: &str| project.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned());
        let cases = [
            ("python3 bench.py 1000 | tail -1", "bench.py data/words.txt"),
            ("sh run.sh", "run.sh tools/score.py"),
            ("cd tools && python3 score.py", "tools/score.py"),
            ("python3 tools/score.py app.py notes.txt", "notes.txt tools/score.py"),
            ("/usr/bin/time -f %e python3 app.py < notes.txt", "notes.txt"),
            ("python3 app.py | gzip | wc -c", ""),
            ("wc -c < notes.txt", ""),
            ("grep -c TODO app.py notes.txt", ""),
            ("minify style.css > notes.txt && wc -c notes.txt", ""),
        ];
        for (command, fixed) in cases {
            assert_eq!(Vec::from_iter(files(command, &mut read)).join(" "), fixed, "{command}");
        }
    }
}
