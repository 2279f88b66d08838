//! The files that take a number, as opposed to those that it is a number of.

use std::collections::BTreeSet;

use super::checks::is_expectation;
use crate::reading::code::Language;
use crate::reading::files::{Files, fits};
use crate::reading::shell::{Callee, Operator, callees, join, parse};
use crate::reading::tasks;

const WORDS_READ: usize = 2000;
const MOST_FOLLOWED: usize = 50;
/// These only read, count or filter.
const FILTERS: &str = "cd wc du stat ls cat head tail grep rg gzip brotli xz zstd awk jq sed cut sort find";
const TIMERS: &str = "time */time hyperfine perf valgrind";
/// Words in the name of a script that takes a number, and in that of its input.
const BENCHMARKS: &str = "bench* perf";
const MEASURES: &str = "bench* perf measure* score eval evaluate metric* timing profile size";
const INPUTS: &str = "bench* data dataset* input* sample* corpus workload* fixture*";
/// A page's own files are no code to us, and no data either.
const OF_PAGES: &str = "*.html *.css *.scss *.svg";

/// What a number's command runs and reads.
#[derive(Debug, Default)]
pub(super) struct Benchmark {
    /// Files, folders and globs.
    pub(super) paths: BTreeSet<String>,
    /// Entries of task runners.
    pub(super) tasks: Vec<Callee>,
    followed: BTreeSet<String>,
}

/// Whether a file is among the project's benchmarks, which a command such as `cargo bench` runs without naming them.
pub(super) fn is_benchmark(path: &str) -> bool {
    path.split('/').any(|name| fits("bench benches benchmark benchmarks bench.* bench_* benchmark.* benchmark_*", name))
}

impl Benchmark {
    pub(super) fn of(command: &str, files: &dyn Files) -> Self {
        let mut found = Self::default();
        found.follow(command, "", true, files);
        found
    }

    /// `is_named` says that the user wrote this text, or named the task that has it.
    fn follow(&mut self, script: &str, folder: &str, is_named: bool, files: &dyn Files) {
        let statements = parse(script);
        // What is timed from outside, or has its output counted, prints no number of its own. It is the product.
        let mut judged = BTreeSet::new();
        for pipeline in statements.split_inclusive(|statement| statement.end != Operator::Pipe) {
            let texts = Vec::from_iter(pipeline.iter().map(|statement| &script[statement.span.clone()]));
            let is_counted = texts.iter().skip(1).any(|text| text.contains("wc ") || text.contains("grep -c"));
            let all_words = || texts.iter().flat_map(|text| words(text));
            if is_counted || script.contains("date +") || all_words().any(|word| fits(TIMERS, word)) {
                judged.extend(all_words().map(file_name));
            }
            let has_program = texts.iter().any(|text| words(text).next().is_some_and(|it| !fits(FILTERS, it)));
            // The files that some other tool looks at, for its complaints to be counted, are the product.
            let has_inputs = !is_counted || texts.iter().any(|text| !callees(text, folder).is_empty());
            for text in texts.iter().filter(|_| has_program) {
                let read = words(text.split('>').next().unwrap_or(text)).skip(1).map(|word| join(folder, word));
                let is_input =
                    |path: &String| is_named_as_input(path) || (is_named && has_inputs && is_data(path, files));
                self.paths.extend(read.filter(|path| is_input(path) && exists(path, files)));
            }
        }
        for callee in callees(script, folder) {
            match &callee {
                Callee::Script(path) | Callee::Program(path) => {
                    let takes_number = if judged.contains(file_name(path)) {
                        has_word(BENCHMARKS, path)
                    } else {
                        is_named || has_word(MEASURES, path)
                    };
                    if takes_number {
                        self.follow_script(path, folder, files);
                    }
                }
                _ if self.tasks.contains(&callee) || self.tasks.len() >= MOST_FOLLOWED => {}
                _ => {
                    self.tasks.push(callee.clone());
                    let (folder, text) = tasks::body(files, folder, callee).unwrap_or_default();
                    self.follow(&text, &folder, is_named && judged.is_empty(), files);
                }
            }
        }
    }

    fn follow_script(&mut self, path: &str, folder: &str, files: &dyn Files) {
        let Some(text) = files.read(path) else { return };
        if !self.followed.insert(path.to_owned()) {
            return;
        }
        self.paths.insert(path.to_owned());
        if Language::of(path).is_none() {
            return self.follow(&text, folder, false, files);
        }
        let quoted = text.split(['"', '\'']).skip(1).step_by(2).take(WORDS_READ).map(|word| join(folder, word));
        let is_input = |path: &String| is_named_as_input(path) && is_data(path, files) && exists(path, files);
        self.paths.extend(quoted.filter(is_input));
    }
}

fn words(statement: &str) -> impl Iterator<Item = &str> {
    statement.split(|c: char| c.is_whitespace() || "<=\"'".contains(c)).filter(|word| !word.is_empty())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn has_word(patterns: &str, path: &str) -> bool {
    path.split(|c: char| !c.is_alphabetic()).any(|word| fits(patterns, word))
}

fn is_named_as_input(path: &str) -> bool {
    has_word(INPUTS, path) || is_expectation(path)
}

/// Whether it is a file that is no code, or a folder that has only such files.
fn is_data(path: &str, files: &dyn Files) -> bool {
    let is_code = path.ends_with(".sh") || fits(OF_PAGES, path) || Language::of(path).is_some();
    let folder = path.split_once('*').filter(|(_, end)| !end.contains('.')).map_or(path, |(start, _)| start);
    let inside = files.list(folder.trim_end_matches('/'));
    !is_code && inside.iter().take(WORDS_READ).all(|name| is_data(&join(folder, name), files))
}

/// For a glob, whether its folder does.
fn exists(path: &str, files: &dyn Files) -> bool {
    match path.split_once('*') {
        Some((start, _)) => !files.list(start.rsplit_once('/').map_or("", |(folder, _)| folder)).is_empty(),
        None => !path.is_empty() && (files.read(path).is_some() || !files.list(path).is_empty()),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn what_takes_the_number_is_fixed_and_what_is_measured_is_not() {
        let with_text = [
            ("bench.py", "import app; open('data/words.txt'); open('notes.txt')"),
            ("run.sh", "sh app.sh; python3 tools/score.py; wc -c style.css"),
            ("Makefile", "count:\n\tsh run.sh\n"),
            ("package.json", r#"{"scripts": {"time": "python3 bench.py", "start": "python3 app.py"}}"#),
        ];
        let empty = "tools/score.py app.py app.sh retrieval.py src/lib.py sample.js style.css notes.txt data/words.txt texts/a.txt";
        let project = with_text.into_iter().chain(empty.split(' ').map(|path| (path, "")));
        let project = BTreeMap::from_iter(project.map(|(path, text)| (path.to_owned(), text.to_owned())));
        let cases = [
            ("python3 bench.py 1000 | tail -1", "bench.py data/words.txt"),
            ("time python3 bench.py", "bench.py data/words.txt"),
            ("npm run time", "bench.py data/words.txt"),
            ("sh run.sh", "run.sh tools/score.py"),
            ("make -s count", "run.sh tools/score.py"),
            ("cd tools && python3 score.py", "tools/score.py"),
            ("python3 tools/score.py app.py src notes.txt", "notes.txt tools/score.py"),
            ("python3 tools/score.py texts sample.js", "sample.js texts tools/score.py"),
            ("python3 tools/score.py texts/*.txt src/*", "texts/*.txt tools/score.py"),
            ("cat notes.txt | python3 tools/score.py", "notes.txt tools/score.py"),
            ("/usr/bin/time -f %e python3 app.py < notes.txt", "notes.txt"),
            ("python3 retrieval.py notes.txt | gzip | wc -c", "notes.txt"),
            ("npm run start | wc -l", ""),
            ("spell notes.txt | wc -l", ""),
            ("wc -c < notes.txt", ""),
            ("cat data/words.txt | gzip | wc -c", ""),
            ("grep -c TODO app.py notes.txt", ""),
            ("minify style.css > notes.txt && wc -c notes.txt", ""),
        ];
        for (command, fixed) in cases {
            assert_eq!(Vec::from_iter(Benchmark::of(command, &project).paths).join(" "), fixed, "{command}");
        }
    }
}
