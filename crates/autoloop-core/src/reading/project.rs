//! Guessing a project's gate and set-up from the files at its root.

use serde_json::Value;

use crate::data::state::Settings;

/// Guesses `verify` and `setup`. `read` gives the text of a file in the commit to be worked on.
pub fn guess(read: impl Fn(&str) -> Option<String>) -> Settings {
    let has = |path: &str| read(path).is_some();
    let mut gates = Vec::new();
    let mut setups = Vec::new();
    if has(".gitmodules") {
        setups.push("git submodule update --init --recursive".to_owned());
    }
    if has("Cargo.toml") {
        let is_workspace = read("Cargo.toml").is_some_and(|manifest| manifest.contains("[workspace]"));
        gates.push(if is_workspace { "cargo test --workspace" } else { "cargo test" }.to_owned());
    }
    for (setup, gate) in [node(&read), python(&read)].into_iter().flatten() {
        setups.push(setup);
        gates.extend(gate);
    }
    if has("go.mod") {
        gates.push("go test ./...".to_owned());
    }
    // A script written for the purpose knows better than any convention.
    let verify = match read("verify.sh") {
        Some(script) if script.lines().next().is_some_and(|line| line.contains("bash")) => {
            Some("bash verify.sh".into())
        }
        Some(_) => Some("sh verify.sh".into()),
        None => chain(gates).or_else(|| make(&read("Makefile")?)),
    };
    Settings { verify, setup: chain(setups), ..Settings::default() }
}

fn chain(commands: Vec<String>) -> Option<String> {
    (!commands.is_empty()).then(|| commands.join(" && "))
}

fn node(read: &impl Fn(&str) -> Option<String>) -> Option<(String, Option<String>)> {
    let manifest: Value = serde_json::from_str(&read("package.json")?).unwrap_or_default();
    let (_, setup, gate) = [
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
        ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
        ("bun.lock", "bun install --frozen-lockfile", "bun run test"),
        ("bun.lockb", "bun install --frozen-lockfile", "bun run test"),
        ("package-lock.json", "npm ci", "npm test"),
        ("package.json", "npm install --no-package-lock", "npm test"),
    ]
    .into_iter()
    .find(|(lockfile, ..)| read(lockfile).is_some())?;
    let has_tests = manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
    Some((setup.to_owned(), has_tests.then(|| gate.to_owned())))
}

/// Python gets an environment inside the worktree: the user's own may import the user's checkout.
fn python(read: &impl Fn(&str) -> Option<String>) -> Option<(String, Option<String>)> {
    let manifest = read("pyproject.toml")?;
    if read("uv.lock").is_some() {
        return Some(("uv sync".into(), Some("uv run --with pytest python -m pytest".into())));
    }
    if read("poetry.lock").is_some() {
        return Some(("poetry install".into(), Some("poetry run python -m pytest".into())));
    }
    let (system, python) =
        if cfg!(windows) { ("python", r".venv\Scripts\python") } else { ("python3", ".venv/bin/python") };
    let mut setup = format!("{system} -m venv .venv && {python} -m pip install -q pytest");
    for list in ["requirements.txt", "requirements-dev.txt"].into_iter().filter(|list| read(list).is_some()) {
        setup += &format!(" -r {list}");
    }
    if manifest.contains("[project]") || manifest.contains("[build-system]") {
        let optional = manifest.split_once("[project.optional-dependencies]").map_or("", |(_, rest)| rest);
        let keys = optional.lines().take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        let extras: Vec<_> =
            keys.map(|(key, _)| key.trim()).filter(|key| ["test", "tests", "dev"].contains(key)).collect();
        setup += &if extras.is_empty() { " -e .".to_owned() } else { format!(" -e \".[{}]\"", extras.join(",")) };
    }
    Some((setup, Some(format!("{python} -m pytest"))))
}

fn make(makefile: &str) -> Option<String> {
    let has_target = |name: &&str| {
        let rules =
            makefile.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once(':'));
        rules
            .filter(|(_, rest)| !rest.starts_with('='))
            .any(|(targets, _)| targets.split(' ').any(|target| target == *name))
    };
    ["test", "check"].into_iter().find(has_target).map(|target| format!("make {target}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guessed(files: &[(&str, &str)]) -> (String, String) {
        let settings = guess(|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned()));
        (settings.setup.unwrap_or_default(), settings.verify.unwrap_or_default())
    }

    #[test]
    fn each_manifest_gives_its_commands() {
        let tested = ("package.json", r#"{"scripts":{"test":"vitest run"}}"#);
        let untested = ("package.json", r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#);
        for (files, setup, gate) in [
            (&[("Cargo.toml", "[package]")][..], "", "cargo test"),
            (&[tested, ("package-lock.json", "")], "npm ci", "npm test"),
            (&[tested, ("pnpm-lock.yaml", "")], "pnpm install --frozen-lockfile", "pnpm test"),
            (&[untested], "npm install --no-package-lock", ""),
            (&[("pyproject.toml", ""), ("poetry.lock", "")], "poetry install", "poetry run python -m pytest"),
            (&[("go.mod", ""), ("Cargo.toml", "[workspace]")], "", "cargo test --workspace && go test ./..."),
            (&[("Makefile", "test:=1\nall check: app\n\ttest: x")], "", "make check"),
            (&[("Makefile", "all:\n")], "", ""),
            (&[("verify.sh", "#!/usr/bin/env bash"), ("go.mod", "")], "", "bash verify.sh"),
        ] {
            assert_eq!(guessed(files), (setup.to_owned(), gate.to_owned()), "{files:?}");
        }
    }

    #[test]
    fn python_installs_its_test_extras() {
        let manifest = "[project]\n[project.optional-dependencies]\ngpu = []\ntest = [\"six\"]\n[tool.x]\ndev = 1";
        assert!(guessed(&[("pyproject.toml", manifest)]).0.ends_with("pytest -e \".[test]\""));
    }
}
