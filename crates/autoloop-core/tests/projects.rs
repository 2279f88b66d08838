//! What is guessed from a project's files, and what `init` makes of its CI.

use autoloop_core::memory::{Files, World};
use autoloop_core::state::State;
use autoloop_core::tryout::Tryout;
use autoloop_core::{instructions, project};

#[cfg(unix)]
const TESTED: (&str, &str) = ("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
#[cfg(unix)]
const PIP: &str = r#"python3 -m venv "$AUTOLOOP_VENV" && "$AUTOLOOP_VENV/bin/python" -m pip install -q pytest"#;
#[cfg(unix)]
const PYTEST: &str = "python -m pytest";

fn files(entries: &[(&str, &str)]) -> Files {
    entries.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect()
}

/// As `SET-UP | GATE`, with pip's opening cut short.
#[cfg(unix)]
fn guessed(entries: &[(&str, &str)], start: &str) -> String {
    let (settings, _) = project::guess(&files(entries), start);
    let commands = format!("{} | {}", settings.setup.unwrap_or_default(), settings.verify.unwrap_or_default());
    commands.replace(PIP, "PIP").replace(PYTEST, "PYTEST").trim().to_owned()
}

#[test]
#[cfg(unix)]
fn each_stack_gives_its_commands() {
    let untested = ("package.json", r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#);
    let groups = "[dependency-groups]\ntest = ['six>1', {include-group = 'base'}]\nbase = ['attrs']\ndocs = ['sphinx']";
    let table: &[(&[_], _)] = &[
        (&[("Cargo.toml", "[package]")], "| cargo test"),
        (&[("go.mod", ""), ("Cargo.toml", "[workspace]")], "| cargo test --workspace && go test ./..."),
        (&[TESTED, ("package-lock.json", "")], "npm ci | npm test"),
        (&[TESTED, ("pnpm-lock.yaml", "")], "pnpm install --frozen-lockfile | pnpm test"),
        (
            &[("package.json", "{}"), ("pnpm-lock.yaml", ""), ("pnpm-workspace.yaml", "")],
            "pnpm install --frozen-lockfile | pnpm -r test",
        ),
        (&[untested], "npm install --no-package-lock |"),
        (&[("pyproject.toml", ""), ("poetry.lock", "")], "poetry install | poetry run PYTEST"),
        (&[("pyproject.toml", groups), ("uv.lock", "")], "uv sync --group test | uv run --frozen --with pytest PYTEST"),
        (&[("pyproject.toml", groups)], "PIP 'six>1' attrs | PYTEST"),
        (
            &[("pyproject.toml", "[project]\noptional-dependencies.tests = []\noptional-dependencies.gpu = []")],
            "PIP -e \".[tests]\" | PYTEST",
        ),
        (&[("setup.py", "setup(extras_require={'test': []})")], "PIP -e \".[test]\" | PYTEST"),
        (
            &[("requirements.txt", ""), ("requirements/dev.txt", ""), ("app.py", "")],
            "PIP -r requirements.txt -r requirements/dev.txt | PYTEST",
        ),
        (&[("requirements.txt", ""), ("go.mod", "")], "| go test ./..."),
        (&[("pyproject.toml", "[tool.black]"), ("Makefile", "test:\n\t./run")], "| make test"),
        (&[("Makefile", "test:=1\nall check: app\n\ttest: x")], "| make check"),
        (&[("Makefile", "all:\n")], "|"),
        (&[("justfile", "set shell := ['sh']\n@test filter='':\n    ./run")], "| just test"),
        (&[("pom.xml", "")], "| mvn -B test"),
        (&[("pom.xml", "maven-failsafe-plugin")], "| mvn -B verify"),
        (
            &[("a.csproj", ""), ("global.json", r#"{"test": {"runner": "Microsoft.Testing.Platform"}}"#)],
            "dotnet restore a.csproj | dotnet test --project a.csproj",
        ),
        (&[("build.gradle.kts", ""), ("gradlew", "")], "| ./gradlew --no-daemon test"),
        (&[("My App.sln", ""), ("a.csproj", "")], "dotnet restore 'My App.sln' | dotnet test 'My App.sln'"),
        (
            &[("composer.json", "{}"), ("phpunit.xml.dist", "")],
            "composer install --no-interaction | vendor/bin/phpunit",
        ),
        (&[("deno.json", r#"{"tasks": {"test": "deno test"}}"#)], "| deno task test"),
        (&[("Gemfile", "")], "|"),
        (&[("verify.sh", "#!/usr/bin/env bash"), ("go.mod", "")], "| bash verify.sh"),
    ];
    for (entries, commands) in table {
        assert_eq!(guessed(entries, ""), *commands, "{entries:?}");
    }
    assert!(guessed(&[("Gemfile", ""), ("spec/a_spec.rb", "")], "").ends_with("| bundle exec rspec"));
    assert!(guessed(&[("CMakeLists.txt", "")], "").contains("ctest --test-dir"));
}

#[test]
#[cfg(unix)]
fn a_project_is_found_around_the_user_or_below_them() {
    let services = [
        ("services/api/go.mod", ""),
        ("services/api/cmd/main.go", ""),
        ("my web/Cargo.toml", ""),
        ("docs/Cargo.toml", ""),
    ];
    assert_eq!(guessed(&services, "services/api/cmd"), "| (cd services/api && go test ./...)");
    assert_eq!(guessed(&services, ""), "| (cd 'my web' && cargo test) && (cd services/api && go test ./...)");
    let workspace = [("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", ""), ("tool/verify.sh", "")];
    assert_eq!(guessed(&workspace, "crates/a"), "| cargo test --workspace");
    assert_eq!(guessed(&workspace, "tool"), "| (cd tool && sh verify.sh)");
}

#[test]
fn a_manifest_that_cannot_be_read_is_named_and_the_rest_is_used() {
    let (settings, warnings) = project::guess(&files(&[("package.json", "{\n,}"), ("go.mod", "")]), "");
    assert_eq!(settings.gate(), Some("go test ./..."));
    assert!(
        warnings[0].starts_with("package.json was left out: it is not valid JSON") && warnings[0].contains("line 2")
    );
}

#[test]
fn dependencies_beside_the_repository_are_found() {
    let manifests = [
        ("Cargo.toml", "shared = { path = \"../shared\" }"),
        ("crates/a/Cargo.toml", "b.path = '../b'\nfar.path = '../../../../far'"),
    ];
    assert_eq!(Vec::from_iter(project::neighbours(&files(&manifests))), ["../../far", "../shared"]);
}

/// Every command passes, except those with `broken` in them. One that runs tests names two.
fn tried(entries: &[(&str, &str)]) -> (Tryout, Vec<String>) {
    let (world, ran) = (World::new(), std::rc::Rc::new(std::cell::RefCell::new(Vec::new())));
    entries.iter().for_each(|(path, text)| world.commit_file(path, text));
    let seen = ran.clone();
    world.shell(move |job, files| {
        seen.borrow_mut().push(job.command.clone());
        files.values_mut().filter(|_| job.command.contains("rewriter")).for_each(|text| text.push('!'));
        if job.command.contains("broken") {
            (127, "sh: 1: brokenlint: not found".to_owned())
        } else if job.command.contains("test") && !job.command.contains("install") {
            (0, "ok 1 - one\nok 2 - two\n1..2\n".to_owned())
        } else {
            (0, String::new())
        }
    });
    let tryout =
        world.engine().try_out(&State::for_task("init"), &world.parent(), project::survey(&files(entries), ""));
    (tryout.unwrap(), ran.take())
}

const WORKFLOW: &str = r#"
on: [push, pull_request]
env: { CARGO_TERM_COLOR: always, RUSTFLAGS: -D warnings }
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        features: [fast, small]
    steps:
      - uses: actions/checkout@v4
      - run: |
          cargo test --features ${{ matrix.features }}  # the usual
          cargo test --release \
            --no-default-features
      - run: cargo clippy -- -D warnings && cargo doc
      - run: ./scripts/broken-lint.sh
      - run: ./scripts/rewriter-lint.sh
      - name: Live tests
        run: cargo test --features live
        env: { API_KEY: "${{ secrets.API_KEY }}" }
      - run: make check
      - run: cargo publish --dry-run
      - run: cargo test --features ${{ github.head_ref }}
      - uses: some/scanner@v1
  ship:
    environment: production
    steps:
      - run: cargo test --features ship
"#;

#[test]
#[cfg(unix)]
fn the_gate_is_what_a_github_workflow_runs_and_never_what_it_ships() {
    let (tryout, ran) = tried(&[
        (".github/workflows/ci.yml", WORKFLOW),
        (
            ".github/workflows/tags.yml",
            "on: {push: {tags: ['v*']}}\njobs: {a: {steps: [{run: cargo test --features tag}]}}",
        ),
        (".github/workflows/torn.yml", "on: push\njobs:\n\ta: ["),
        ("Cargo.toml", ""),
        ("Makefile", "check: unit send\nunit:\n\t./unit\nsend:\n\tsh send.sh\n"),
        ("send.sh", "aws s3 sync out s3://site"),
    ]);
    insta::assert_snapshot!(format!("{}\n\n{}", tryout.account(), tryout.config()));
    for word in ["live", "make", "publish", "ship", "tag", "head_ref"] {
        assert!(ran.iter().all(|command| !command.contains(word)), "{word} in {ran:?}");
    }
}

#[test]
fn line_endings_of_a_workflow_change_nothing() {
    let config = |text: &str| tried(&[(".github/workflows/ci.yml", text), ("Cargo.toml", "")]).0.config();
    assert_eq!(config(&WORKFLOW.replace('\n', "\r\n")), config(WORKFLOW));
}

#[test]
#[cfg(unix)]
fn gitlab_and_pre_commit_are_read_too() {
    let pipeline = "include: [{local: /ci/lint.yml}, {project: other/templates, file: a.yml}]\n\
        .python: &python\n  before_script: ['pip install -r lint.txt']\n\
        .steps:\n  script: [mypy src]\n\
        unit:\n  <<: *python\n  variables: {MODE: strict}\n  script:\n    - pytest tests\n    - !reference [.steps, script]\n    - coverage upload $CI_JOB_TOKEN\n\
        live:\n  stage: deploy\n  script: [pytest smoke]\n";
    let hooks = "repos:\n- repo: https://example.com/ruff\n  rev: 0a1b2c  # frozen: v0.9.1\n  hooks: [{id: ruff-format}]\n\
        - repo: local\n  hooks: [{id: notify, entry: git push mirror}]\n";
    let (tryout, _) = tried(&[
        (".gitlab-ci.yml", pipeline),
        ("ci/lint.yml", "style:\n  extends: .python\n  script: [cd src, flake8]\n"),
        (".pre-commit-config.yaml", hooks),
        ("pyproject.toml", "[project]"),
    ]);
    insta::assert_snapshot!(format!("{}\n\n{}", tryout.account(), tryout.config()));
}

#[test]
fn with_no_test_that_runs_there_is_no_gate() {
    let (tryout, _) = tried(&[("verify.sh", "exit 0"), ("a/b", "")]);
    assert!(tryout.is_green());
    let (tryout, _) = tried(&[("README.md", "")]);
    assert!(!tryout.is_green() && tryout.account().contains("no manifest, CI job or task"));
}

#[test]
fn instructions_arrive_as_claude_code_would_gather_them() {
    let text = instructions::for_agent(
        &files(&[
            (
                "CLAUDE.md",
                "Follow @docs/style.md. Not `@docs/span.md`, @~/.ssh/id or @../out.md\n```\n@docs/block.md\n```",
            ),
            ("docs/style.md", "Use tabs. See @names.md and @../CLAUDE.md"),
            ("docs/names.md", "Plain names"),
            ("docs/span.md", "UNWANTED"),
            ("docs/block.md", "UNWANTED"),
            (".claude/rules/db/tables.md", "Tables are plural"),
            ("api/CLAUDE.md", "Only for the API"),
            ("node_modules/x/CLAUDE.md", "UNWANTED"),
            (".claude/skills/migrate/SKILL.md", "---\nname: migrate\ndescription: Change the schema\n---\nSteps"),
        ]),
        "",
    );
    insta::assert_snapshot!(text);
    assert!(!text.contains("UNWANTED") && !text.contains("node_modules"));
}

#[test]
fn nothing_that_may_ship_is_tried_however_it_is_called() {
    let steps = r#"
on: pull_request
jobs:
  a:
    steps:
      - {name: Publish to S3, run: ./build.sh WRONG1}
      - {if: "github.ref == 'refs/heads/main'", run: ./build.sh WRONG2}
      - run: ./build.sh WRONG3 --push
      - run: make build WRONG=4
      - run: npm run build WRONG5
      - run: sh -c "./test.sh WRONG6; npm publish"
      - run: ./test.sh WRONG7 || true
      - run: |
          ./lint.sh "see #12 && more"
      - uses: aws-actions/configure-aws-credentials@v4
      - run: ./build.sh WRONG8
"#;
    let job = |name: &str| format!("jobs: {{a: {{steps: [{{run: ./build.sh {name}}}]}}}}");
    let pipeline = "a: {rules: [{if: $CI_COMMIT_TAG}], script: [./build.sh WRONG9]}\n\
        b: {rules: [{when: manual}], script: [./build.sh WRONG10]}\n\
        c: {rules: [{if: $CI_PIPELINE_SOURCE == \"merge_request_event\"}], script: [./test.sh]}";
    let (_, ran) = tried(&[
        (".github/workflows/ci.yml", steps),
        (".github/workflows/deploy.yml", &format!("on: push\n{}", job("WRONG11"))),
        (".github/workflows/site.yml", &format!("on: {{push: {{branches: [production]}}}}\n{}", job("WRONG12"))),
        (".gitlab-ci.yml", pipeline),
        ("Makefile", "UP = ./scripts/deploy.sh\nbuild:\n\t$(UP)\n"),
        ("package.json", r#"{"scripts": {"build": "node b.js"}}"#),
        ("b.js", "execSync('npm publish')"),
    ]);
    assert!(ran.iter().all(|command| !command.contains("WRONG")), "{ran:#?}");
    assert!(ran.last().unwrap().starts_with(r#"./test.sh && (./lint.sh "see #12 && more""#), "{ran:#?}");
}

#[test]
fn a_check_that_wants_everything_committed_waits_for_the_final_gate() {
    let (tryout, _) = tried(&[("go.mod", ""), ("Makefile", "lint:\n\tgo mod tidy\n\t@git diff --exit-code\n")]);
    let settings = tryout.settings();
    assert_eq!((settings.gate(), settings.final_gate()), (Some("go test ./... && go vet ./..."), Some("make lint")));
}

#[test]
fn pytest_is_kept_out_of_submodules() {
    let modules = "[submodule \"suite\"]\r\n\tpath = shared suite\r\n\turl = ../suite\r\n";
    let (tryout, _) = tried(&[("pyproject.toml", "[project]\nname = \"shop\"\n"), (".gitmodules", modules)]);
    let on_windows = r#"python -m pytest --ignore "shared suite""#;
    let expected = if cfg!(windows) { on_windows } else { "python -m pytest --ignore 'shared suite'" };
    assert_eq!(tryout.settings().gate(), Some(expected));
}

#[test]
#[cfg(unix)]
fn two_python_projects_in_one_repository_share_no_environment() {
    let entries = [("api/setup.py", ""), ("worker/setup.py", "")];
    let commands = guessed(&entries, "");
    assert_eq!(commands.matches("-m venv .venv").count(), 2, "{commands}");
    assert!(commands.ends_with("(cd api && .venv/bin/PYTEST) && (cd worker && .venv/bin/PYTEST)"), "{commands}");
}
