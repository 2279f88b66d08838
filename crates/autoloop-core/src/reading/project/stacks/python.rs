//! Python. It gets an environment of the worktree's, since the user's own may import the user's checkout.

use crate::reading::shell;
use serde_json::Value;

use super::recipe::Recipe;
use super::stack::{OwnPlace, Stack, TestRunner};
use crate::reading::files::{Folder, fits};
use crate::reading::project::step::Kind;
use crate::reading::syntax::{self, members, one_or_many};

pub(super) const STACK: Stack = Stack {
    dependency_lists: "pyproject.toml uv.lock poetry.lock Pipfile Pipfile.lock requirements*.txt *-requirements.txt",
    dependency_keys: "*dependencies dependency-groups",
    dependency_pattern: r"(?m)^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=~!;@#])",
    caches: "$PIP_CACHE_DIR/ $UV_CACHE_DIR/ $POETRY_CACHE_DIR/ $PIPENV_CACHE_DIR/ $RUFF_CACHE_DIR/ $MYPY_CACHE_DIR/ \
        $XDG_CACHE_HOME/pip/ $XDG_CACHE_HOME/uv/ $XDG_CACHE_HOME/pipenv \
        $XDG_CACHE_HOME/pypoetry/cache/ $XDG_CACHE_HOME/pypoetry/artifacts/ ~/Library/Caches/pip",
    own_places: &[
        OwnPlace::PythonEnvironment("VIRTUAL_ENV"),
        OwnPlace::PythonEnvironment("CONDA_PREFIX"),
        OwnPlace::Always("POETRY_VIRTUALENVS_PATH"),
        OwnPlace::Always("WORKON_HOME"),
        OwnPlace::Always("PDM_VENV_LOCATION"),
        OwnPlace::Always("HATCH_DATA_DIR"),
        OwnPlace::Always("UV_TOOL_DIR"),
        OwnPlace::Always("VIRTUALENV_OVERRIDE_APP_DATA"),
        OwnPlace::Unset("UV_PROJECT_ENVIRONMENT"),
        OwnPlace::Unset("UV_SYSTEM_PYTHON"),
        OwnPlace::Unset("POETRY_VIRTUALENVS_CREATE"),
        OwnPlace::Unset("PIP_USER"),
        OwnPlace::Unset("PIP_TARGET"),
        OwnPlace::Unset("PIP_PREFIX"),
    ],
    installs: "$VIRTUAL_ENV/lib/*/site-packages $CONDA_PREFIX/lib/*/site-packages ~/.local/lib/*/site-packages \
        ~/.pyenv/versions/*/lib/*/site-packages /usr/local/lib/python*/*-packages",
    runners: &[TestRunner::asked("-m unittest", " -v", " -f")],
    recipe,
    registries: "pypi.org files.pythonhosted.org",
    ..Stack::of(MANIFESTS, "python python3 uv uvx poetry pipenv")
};

const MANIFESTS: &str = "pyproject.toml setup.py Pipfile requirements*.txt";
/// What extras, groups and lists of requirements for the tests are called.
const FOR_TESTS: [&str; 5] = ["test", "tests", "testing", "dev", "development"];
/// Programs that are installed with pip.
const TOOLS: &str =
    "python python3 pip pytest coverage tox nox ruff black isort flake8 pylint mypy pyright pre-commit sphinx-build";
/// Without the flag, uv rewrites a lock file that names another index.
const UV_RUN: &str = "uv run --frozen";
/// It lies outside the project, where a linter that walks every folder does not find it. Once made, it is active.
const ENVIRONMENT: &str = if cfg!(windows) { r#""%AUTOLOOP_VENV%""# } else { r#""$AUTOLOOP_VENV""# };
const PYTHON: &str =
    if cfg!(windows) { r#""%AUTOLOOP_VENV%\Scripts\python""# } else { r#""$AUTOLOOP_VENV/bin/python""# };
const BIN: &str = if cfg!(windows) { r".venv\Scripts\" } else { ".venv/bin/" };

/// What keeps a project's environment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Installer {
    Uv,
    Poetry,
    Pipenv,
    Pip,
    /// pip for a project in a subfolder, which keeps its own `.venv`, since another may pin other versions.
    PipBelow,
}

impl Installer {
    /// `None` unless the folder is a Python project.
    pub(crate) fn of(folder: &Folder<'_>) -> Option<Self> {
        let locks = [("uv.lock", Self::Uv), ("poetry.lock", Self::Poetry), ("Pipfile", Self::Pipenv)];
        let locked = locks.into_iter().find(|(file, _)| folder.has(file)).map(|(_, installer)| installer);
        let pip = if folder.path.is_empty() { Self::Pip } else { Self::PipBelow };
        let has_code = folder.has("pyproject.toml *.py") || folder.folders().any(|it| folder.child(it).has("*.py"));
        (folder.has(MANIFESTS) && has_code).then_some(locked.unwrap_or(pip))
    }

    /// A command that expects the environment to be active, as it runs when that is not.
    pub(crate) fn within(self, command: &str) -> String {
        let program = command.split(' ').next().unwrap_or_default();
        let is_tool = TOOLS.split(' ').any(|tool| tool == program);
        let may_call_one = ["make", "just", "sh", "bash"].contains(&program) || program.contains('/');
        match self {
            _ if !is_tool && !may_call_one => command.to_owned(),
            Self::Uv => format!("{UV_RUN} {command}"),
            Self::Poetry => format!("poetry run {command}"),
            Self::Pipenv => format!("pipenv run {command}"),
            Self::Pip => command.to_owned(),
            Self::PipBelow if is_tool => format!("{BIN}{command}"),
            Self::PipBelow if cfg!(windows) => format!("({BIN}activate && {command})"),
            Self::PipBelow => format!("PATH=\"$PWD/.venv/bin:$PATH\" {command}"),
        }
    }

    /// The command of a tool that the project may not list, and what the set-up has to run for it.
    pub(crate) fn with_tool(self, command: &str, version: Option<&str>) -> (String, Option<String>) {
        let tool = command.split(' ').next().unwrap_or_default();
        let package = version.map_or(tool.to_owned(), |version| format!("{tool}=={version}"));
        match self {
            Self::Uv => (format!("{UV_RUN} --with {package} {command}"), None),
            _ => (self.within(command), Some(self.adding(&package))),
        }
    }

    /// The command that adds packages to the environment.
    fn adding(self, packages: &str) -> String {
        match self {
            Self::Uv => format!("uv pip install -q {packages}"),
            Self::Pip => format!("{PYTHON} -m pip install -q {packages}"),
            Self::Poetry | Self::Pipenv | Self::PipBelow => {
                self.within(&format!("python -m pip install -q {packages}"))
            }
        }
    }

    /// A command of CI's as part of the set-up, if it can be made to install into this environment and nowhere else.
    pub(crate) fn adopt(self, command: &str) -> Option<String> {
        if command.contains("--target") || command.contains("--prefix") {
            return None;
        }
        if self == Self::Uv && command.starts_with("uv sync ") {
            return Some(format!("{command} --inexact"));
        }
        if self == Self::Poetry && command.starts_with("poetry install ") {
            return Some(command.to_owned());
        }
        // CI installs into its machine's Python, by whichever tool. The project's environment takes that place.
        let (pip, packages) = command.split_once(" install ")?;
        let is_needed =
            |word: &&str| !fits("--system --user --break-system-packages -U --upgrade pip uv poetry pipenv", word);
        let packages = Vec::from_iter(packages.split(' ').filter(is_needed)).join(" ");
        (pip.trim_end_matches('3').ends_with("pip") && !packages.is_empty()).then(|| self.adding(&packages))
    }
}

fn recipe(folder: &Folder<'_>) -> Result<Recipe, (&'static str, String)> {
    let Some(installer) = Installer::of(folder) else { return Ok(Recipe::default()) };
    let manifest = syntax::toml(&folder.read("pyproject.toml").unwrap_or_default());
    let manifest = manifest.map_err(|why| ("pyproject.toml", why))?;
    let has = |key: &str| manifest.pointer(key).is_some();
    let is_package = has("/project") || has("/build-system") || has("/tool/poetry") || folder.has("setup.py");
    let extras = extras(folder, &manifest);
    let flags = |flag: &str, names: &[&str]| names.iter().map(|name| format!(" {flag} {name}")).collect::<String>();
    let set_up = match installer {
        Installer::Uv => {
            let mut groups = for_tests(&manifest["dependency-groups"]);
            groups.retain(|group| *group != "dev");
            format!("uv sync{}{}", flags("--extra", &extras), flags("--group", &groups))
        }
        Installer::Poetry => {
            let all = &manifest["tool"]["poetry"]["group"];
            let mut groups = for_tests(all);
            groups.retain(|group| all[group]["optional"] == true);
            format!("poetry install{}{}", flags("--extras", &extras), flags("--with", &groups))
        }
        Installer::Pipenv => "pipenv install --dev".to_owned(),
        Installer::Pip | Installer::PipBelow => pip_set_up(installer, folder, &manifest, is_package.then_some(&extras)),
    };
    // A submodule's tests are another project's, and need its packages.
    let ignored: String = submodules(folder).iter().map(|path| format!(" --ignore {}", shell::quote(path))).collect();
    let test = match installer {
        _ if folder.has("manage.py") && !folder.has("conftest.py pytest.ini") && !has("/tool/pytest") => {
            installer.within("python manage.py test")
        }
        Installer::Uv => format!("{UV_RUN} --with pytest python -m pytest{ignored}"),
        _ => installer.within(&format!("python -m pytest{ignored}")),
    };
    let mut recipe = Recipe::testing(test).after(set_up);
    let is_declared = folder.has("pyproject.toml") && (is_package || has("/tool/pytest") || has("/dependency-groups"));
    recipe.yields_to_tasks = !is_declared && matches!(installer, Installer::Pip | Installer::PipBelow);
    let has_ruff = has("/tool/ruff") || folder.has("ruff.toml .ruff.toml");
    Ok(recipe
        .with_if(has_ruff, Kind::Lint, "ruff check .")
        .with_if(folder.has(".flake8"), Kind::Lint, "flake8 --extend-exclude .venv")
        .with_if(has("/tool/black"), Kind::Format, "black --check .")
        .with_if(has("/tool/black"), Kind::Fix, "black .")
        .with_if(has_ruff, Kind::Fix, "ruff format ."))
}

fn submodules(folder: &Folder<'_>) -> Vec<String> {
    let declared = folder.read(".gitmodules").unwrap_or_default();
    let settings = declared.lines().filter_map(|line| line.split_once('='));
    settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim().trim_matches('"').to_owned()).collect()
}

fn for_tests(table: &Value) -> Vec<&str> {
    members(table).map(|(name, _)| name).filter(|name| FOR_TESTS.contains(name)).collect()
}

fn extras<'a>(folder: &Folder<'_>, manifest: &'a Value) -> Vec<&'a str> {
    let [script, config] = ["setup.py", "setup.cfg"].map(|name| folder.read(name).unwrap_or_default());
    let listed = [&script, &config].map(|text| text.split_once("extras_require").map_or("", |(_, rest)| rest)).concat();
    let is_listed = |name: &&str| ["\":", "':", " ="].iter().any(|end| listed.contains(&format!("{name}{end}")));
    let mut names = for_tests(&manifest["project"]["optional-dependencies"]);
    names.extend(FOR_TESTS.into_iter().filter(is_listed));
    names
}

/// `extras` is `None` for a project that is no package.
fn pip_set_up(installer: Installer, folder: &Folder<'_>, manifest: &Value, extras: Option<&Vec<&str>>) -> String {
    let system = if cfg!(windows) { "python" } else { "python3" };
    let place = if installer == Installer::Pip { ENVIRONMENT } else { ".venv" };
    let mut words = vec![format!("{system} -m venv {place} && {}", installer.adding("pytest"))];
    let forms =
        ["requirements-@.txt", "requirements_@.txt", "@-requirements.txt", "requirements/@.txt", "@/requirements.txt"];
    let lists = FOR_TESTS.iter().flat_map(|name| forms.map(|form| form.replace('@', name)));
    let lists = ["requirements.txt".to_owned()].into_iter().chain(lists);
    words.extend(lists.filter(|list| folder.read(list).is_some()).map(|list| format!("-r {list}")));
    // By name, since only the newest pip reads groups.
    let groups = &manifest["dependency-groups"];
    let (mut pending, mut seen) = (for_tests(groups), Vec::new());
    while let Some(group) = pending.pop() {
        for entry in one_or_many(&groups[group]).iter().filter(|_| !seen.contains(&group)) {
            pending.extend(entry["include-group"].as_str());
            let package = entry.as_str().filter(|package| *package != "pytest" && !package.starts_with('-'));
            words.extend(package.map(shell::quote));
        }
        seen.push(group);
    }
    words.extend(extras.map(|extras| match extras.join(",") {
        extras if extras.is_empty() => "-e .".to_owned(),
        extras => format!("-e \".[{extras}]\""),
    }));
    words.join(" ")
}
