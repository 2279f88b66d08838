//! A first night in a small project of each of the commonest stacks, with its real tools. `.ci/stacks` installs them.

use autoloop_tests::project::Project;

use crate::project;

/// What is passed on from this machine, so that the tools and their registries can be reached.
const PASSED: &str = "PATH RUSTUP_HOME SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT \
    PIP_INDEX_URL UV_DEFAULT_INDEX npm_config_registry HTTPS_PROXY https_proxy";

pub(crate) fn with_tools(files: &[(&str, &str)], commands: &[&str]) -> Project {
    let mut project = project();
    let home = std::env::home_dir().unwrap();
    project.set("RUSTUP_HOME", home.join(".rustup").display());
    for (name, value) in PASSED.split_whitespace().filter_map(|name| Some((name, std::env::var(name).ok()?))) {
        let value = if name == "PATH" { format!("{}/bin:{value}", project.scratch) } else { value };
        project.set(name, value);
    }
    let steps: String = commands.iter().map(|command| format!("      - run: {command}\n")).collect();
    project.write(".github/workflows/ci.yml", format!("on: [pull_request]\njobs:\n  ci:\n    steps:\n{steps}"));
    project.commit(files);
    project
}

/// The agent first writes what only the lint objects to, and then what only the formatter does.
fn first_night(project: &Project, file: &str, [unlinted, untidy, tidy]: [&str; 3]) {
    let users = || project.sh("git status --short --ignored -- . ':!autoloop.toml'; cat .git/config; ls .git/hooks");
    let before = users();
    project.autoloop(&["init", "--yes"]).exits(0).never_says("It lacks").never_says("no lint").never_says("no count");
    project.write("../bin/1", unlinted);
    project.write("../bin/2", untidy);
    let agent =
        format!("git show HEAD:{file} | cat - {}/bin/$AUTOLOOP_ITERATION > {file}; report done", project.scratch);
    project
        .autoloop(&["run", "Task", "--command", &agent])
        .exits(0)
        .says("#1 item task: failed")
        .never_says("If that was not you");
    assert!(project.sh(&format!("git show {}:{file}", project.branch())).ends_with(tidy));
    assert_eq!((project.landed(), users()), (file.to_owned(), before));
}

#[test]
#[ignore = "needs the stacks' tools"]
fn rust() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"ledger\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "#[test]\nfn sums() {\n    assert_eq!([1, 2].iter().sum::<u8>(), 3);\n}\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ];
    let project = with_tools(&files, &["cargo test", "cargo clippy -- -D warnings", "cargo fmt --check"]);
    first_night(
        &project,
        "src/lib.rs",
        ["pub fn one() -> u8 { return 1; }", "pub const ONE:u8=1;", "pub const ONE: u8 = 1;"],
    );
}

#[test]
#[ignore = "needs the stacks' tools"]
fn go() {
    let files = [
        ("go.mod", "module ledger\n\ngo 1.20\n"),
        ("sum.go", "package ledger\n"),
        ("sum_test.go", "package ledger\n\nimport \"testing\"\n\nfunc TestSums(t *testing.T) {}\n"),
    ];
    let project = with_tools(&files, &["go test ./...", "go vet ./...", "test -z \"$(gofmt -l .)\""]);
    first_night(&project, "sum.go", ["func Same(a int) int { a = a; return a }", "const One=1", "const One = 1"]);
}

#[test]
#[ignore = "needs the stacks' tools"]
fn node_with_husky() {
    let manifest = r#"{"scripts": {"prepare": "husky", "test": "node --test", "lint": "oxlint --deny-warnings sum.js && prettier --check sum.js",
        "format": "prettier --write sum.js"}, "devDependencies": {"husky": "^9", "oxlint": "0.16.0", "prettier": "^3"}}"#;
    let files = [
        ("package.json", manifest),
        ("sum.js", "exports.sum = (a, b) => a + b;\n"),
        (
            "sum.test.js",
            "require('node:test')('sums', () => require('node:assert').equal(require('./sum').sum(1, 2), 3));\n",
        ),
        (".gitignore", "node_modules\n"),
    ];
    let project = with_tools(&files, &["npm install", "npm test", "npm run lint"]);
    first_night(&project, "sum.js", ["debugger;", "exports.one=1", "exports.one = 1;"]);
}

const PYTHON: [(&str, &str); 3] = [
    ("ledger/__init__.py", "TWO = 2\n"),
    ("test_ledger.py", "import ledger\n\n\ndef test_two():\n    assert ledger.TWO == 2\n"),
    (".gitignore", ".venv\n__pycache__\n*.egg-info\n"),
];
const PYTHON_EDITS: [&str; 3] = ["ONE = undefined", "ONE=1", "ONE = 1"];
const PACKAGE: &str = "[project]\nname = 'ledger'\nversion = '1'\nrequires-python = '>=3.9'\n";

#[test]
#[ignore = "needs the stacks' tools"]
fn python_with_pip_and_pre_commit() {
    let hooks = "repos:\n- repo: local\n  hooks:\n  - {id: lint, name: lint, entry: ruff check, language: system, types: [python]}\n";
    let manifest = format!("{PACKAGE}optional-dependencies.tests = ['ruff']\n[tool.ruff]\n");
    let project = with_tools(
        &[&PYTHON[..], &[("pyproject.toml", &manifest), (".pre-commit-config.yaml", hooks)]].concat(),
        // Like flake8, the last step looks into every folder, and would find fault with the packages of an environment.
        &["pytest", "ruff check --no-respect-gitignore --config 'exclude=[]' ."],
    );
    first_night(&project, "ledger/__init__.py", PYTHON_EDITS);

    let set_up = "python3 -m venv .venv && .venv/bin/pip install -q pre-commit && .venv/bin/pre-commit install";
    project
        .autoloop(&[
            "run",
            "Hooks",
            "--setup",
            set_up,
            "--verify",
            "true",
            "--fix",
            "",
            "--command",
            "touch a; report done",
        ])
        .exits(0);
    assert_eq!(project.sh("ls .git/hooks | grep -v sample || true"), "");
}

#[test]
#[ignore = "needs the stacks' tools"]
fn python_with_uv_and_a_moved_cache() {
    let manifest = format!("{PACKAGE}[dependency-groups]\ndev = ['ruff']\n[tool.ruff]\n");
    let mut project =
        with_tools(&[&PYTHON[..], &[("pyproject.toml", &manifest)]].concat(), &["uv run --frozen ruff check"]);
    project.set("UV_CACHE_DIR", project.scratch.join("big-disk/uv"));
    project.sh("uv lock -q; git add .; git commit -qm Lock");
    first_night(&project, "ledger/__init__.py", PYTHON_EDITS);
}

#[test]
#[ignore = "needs the stacks' tools"]
fn python_with_poetry_and_its_environment_active() {
    let manifest = format!("{PACKAGE}[tool.poetry.group.dev.dependencies]\npytest = '*'\nruff = '*'\n[tool.ruff]\n");
    let commands = ["poetry install", "poetry run pytest", "poetry run ruff check"];
    let mut project = with_tools(&[&PYTHON[..], &[("pyproject.toml", &manifest)]].concat(), &commands);
    project.set("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring");
    project.set("VIRTUAL_ENV", project.scratch.join("users"));
    project.set("PATH", format!("{}/users/bin:{}", project.scratch, project.env["PATH"]));
    project.sh("python3 -m venv ../users; poetry install -q; git add .; git commit -qm Lock");
    first_night(&project, "ledger/__init__.py", PYTHON_EDITS);
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(
        project.sh("cd ..; python -c 'import ledger; print(ledger.__file__)'"),
        project.root.join("ledger/__init__.py")
    );
}
