//! What a command is for, by its words. Only what is known to be a check is ever taken.

use super::stacks::STACKS;
use super::step::Kind;
use crate::reading::files::fits;
use crate::reading::shell::statements;

/// The first word of a command that is in one of these says what it is.
const KINDS: [(Kind, &str); 5] = [
    (Kind::Types, "mypy pyright basedpyright ty tsc typecheck typing types type phpstan psalm"),
    (
        Kind::Lint,
        "lint lints clippy eslint ruff flake8 pylint rubocop standardrb vet staticcheck golangci biome oxlint xo commit \
         prek style shellcheck phpcs checkstyle codespell",
    ),
    (Kind::Format, "fmt format prettier black isort gofmt gofumpt rustfmt dprint spotless"),
    (Kind::Test, "test tests pytest unittest nextest jest vitest mocha ava tape rspec spec phpunit pest ctest"),
    (Kind::Build, "build compile"),
];
const INSTALLS: &str = "install ci sync add i update upgrade restore download fetch setup config init get bootstrap";
/// Words of commands that reach out of this machine to change something.
const OUTWARD: &str = "deploy* publish* release upload* push twine goreleaser codecov coveralls kubectl helm terraform \
    pulumi ansible* aws gcloud az vercel netlify wrangler fly flyctl heroku firebase ssh scp rsync gh glab login sudo jib";
/// Checkers of languages that run from their source.
const ONLY_READ: &str = "pytest unittest ruff black isort flake8 pylint mypy pyright rspec rubocop phpunit --test";
/// The words after these are values, and say nothing of what is run.
const FLAGS_WITH_VALUES: &str = "--group --only-group --extra --with --python --features --filter --config -r -p -C";

pub(super) enum Meaning {
    Step(Kind),
    Install,
    /// It never ends, or takes long and checks nothing.
    Endless,
    Unknown,
}

pub(super) fn meaning(command: &str) -> Meaning {
    let Some(program) = statements(command).next().and_then(|words| words.into_iter().next()) else {
        return Meaning::Unknown;
    };
    // `test` is the shell's own, as in `test -z "$(gofmt -l .)"`.
    let words: Vec<_> = words(command).into_iter().skip(usize::from(program == "test")).collect();
    let is_checker = |word: &str| KINDS.iter().any(|(_, words)| fits(words, word));
    let is_tool = STACKS.iter().any(|stack| fits(stack.programs, &program))
        || fits("sh bash pip pip3 tox nox rake coverage pre-commit", &program)
        || program.contains('/')
        || is_checker(&program);
    // Its `ci` installs, where that of a task runner checks.
    let installs = |word: &str| fits(INSTALLS, word) && (word != "ci" || command.starts_with("npm ci"));
    match words.iter().find(|word| installs(word) || is_checker(word)) {
        Some(word) if installs(word) => Meaning::Install,
        _ if words.iter().any(|word| fits("watch bench* fuzz* dev serve", word)) => Meaning::Endless,
        None if words.iter().any(|word| fits("start up clean", word)) => Meaning::Endless,
        _ if !is_tool => Meaning::Unknown,
        _ => kind(&program, &words, command).map_or(Meaning::Unknown, Meaning::Step),
    }
}

fn kind(program: &str, words: &[String], command: &str) -> Option<Kind> {
    let has = |list: &str| words.iter().any(|word| fits(list, word));
    let has_flag = |list: &str| command.split_whitespace().any(|word| fits(list, word));
    let named = words.iter().find_map(|word| KINDS.iter().find(|(_, list)| fits(list, word))).map(|(kind, _)| *kind);
    let only_checks = has("check") || has_flag("--check* --diff --dry-run --verify* -l -c -d");
    // Its tests build what they need.
    let builds_itself = fits("cargo go dotnet", program);
    Some(match named {
        None | Some(Kind::Lint | Kind::Format) if has("fix") => Kind::Fix,
        Some(Kind::Lint) if !command.contains("ruff format") => Kind::Lint,
        Some(Kind::Lint | Kind::Format) => {
            if only_checks {
                Kind::Format
            } else {
                Kind::Fix
            }
        }
        Some(Kind::Build) if fits("*gradle*", program) => Kind::Test,
        Some(Kind::Build) if builds_itself || has("doc docs sphinx") => Kind::Further,
        Some(kind) => kind,
        None if has("doc docs") || (builds_itself && has("check")) => Kind::Further,
        None if has("check") && fits("npm pnpm yarn bun", program) => Kind::Lint,
        None if has("check verify ci tox nox rake") => Kind::Test,
        None => return None,
    })
}

/// The word that shows that shell text deploys, publishes or acts as another user.
pub(super) fn outward_word(script: &str) -> Option<String> {
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
    let said = statements(&code).filter(|words| !fits("echo @echo printf", &words[0])).flatten();
    // With its capital, `Release` is a way to build in CMake and .NET.
    let names =
        said.filter(|word| !fits("--release* --no-* --skip* Release *=Release", word) && !word.contains("target/"));
    let last = |word: String| word.rsplit('/').next().unwrap_or_default().to_lowercase();
    let pieces = |name: String| name.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect::<Vec<_>>();
    // A file of tests may well be named after what it tests.
    names.map(last).filter(|name| !fits("test_* *_test.* *.test.*", name)).flat_map(pieces).find(|it| fits(OUTWARD, it))
}

/// Whether a text names an address, a database or what is done to one.
pub(super) fn speaks_of_data(text: &str) -> bool {
    const WORDS: &str = "db *db database* *sql* postgres* pg redis* mongo* prisma drizzle knex sequelize typeorm alembic \
        migrat* seed* reset drop truncate flush* purge wipe destroy docker* localhost curl wget";
    text.contains("://") || text.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| fits(WORDS, word))
}

/// Whether shell text fails on any edit that is not committed, as an agent's are when the gate runs.
pub(super) fn demands_clean_tree(script: &str) -> bool {
    let compares = |words: &Vec<String>| words.iter().any(|word| fits("--exit-code --quiet --porcelain*", word));
    statements(script)
        .filter(compares)
        .any(|words| words[0].ends_with("git") && words.iter().any(|it| fits("diff diff-* status", it)))
}

/// Whether a gate may leave something that another command runs. `uv run` compiles a package's native code.
pub(crate) fn may_build(gate: &str) -> bool {
    let is_checker = |word: &String| fits(ONLY_READ, word.rsplit('/').next().unwrap_or(word));
    let only_reads =
        |words: &[String]| !fits("uv cargo make tox nox", &words[0]) && words.iter().take(3).any(is_checker);
    statements(gate).any(|words| words[0] != "cd" && !only_reads(&words))
}

/// Whether what people call a workflow, a job, a step or an action says that it reaches outward.
pub(super) fn is_outward_name(name: &str) -> bool {
    name.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| fits(OUTWARD, word))
}

/// The parts of the words that are no flag, no flag's value and no variable.
fn words(command: &str) -> Vec<String> {
    let mut is_value = false;
    let plain = command.split_whitespace().filter(|word| {
        !std::mem::replace(&mut is_value, fits(FLAGS_WITH_VALUES, word))
            && !word.starts_with('-')
            && !word.contains('=')
    });
    let pieces = plain.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    pieces.filter(|piece| !piece.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::may_build;

    #[test]
    fn only_a_gate_of_known_checkers_is_taken_to_build_nothing() {
        for gate in
            [".venv/bin/python -m pytest -q && .venv/bin/ruff check .", "(cd a && bundle exec rspec)", "node --test"]
        {
            assert!(!may_build(gate), "{gate}");
        }
        for gate in ["make && pytest", "pip install . && pytest", "uv run pytest", "cargo test --test e2e", "npm test"]
        {
            assert!(may_build(gate), "{gate}");
        }
    }
}
