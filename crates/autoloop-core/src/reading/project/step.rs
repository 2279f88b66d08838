//! One command that a project might be judged by.

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    SetUp,
    /// It makes what the tests may need.
    Build,
    Test,
    Types,
    Lint,
    /// It checks the layout of the code.
    Format,
    /// Another check, such as a build with other features.
    Further,
    /// It rewrites the code.
    Fix,
}

/// How much a command's source says of what the project demands, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Authority {
    /// It was written or given to be the gate.
    Given,
    /// CI runs it.
    Demanded,
    /// It stands in for a pre-commit hook.
    Hook,
    /// The project has a task of that name.
    Task,
    /// Projects of its stack usually have it.
    Convention,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) kind: Kind,
    /// As it is run from the top of the repository.
    pub(crate) command: String,
    /// What the set-up has to run too, if this is kept.
    pub(crate) needs: Vec<String>,
    pub(crate) authority: Authority,
    /// The folder of the part of the project that it is for.
    pub(crate) part: String,
    /// Where it was found.
    pub(crate) source: String,
    /// Its name does not say what it does, so it is taken for tests if it turns out to run any.
    pub(crate) is_unnamed: bool,
    /// It is CI's way to set up, which is tried if the usual one fails.
    pub(crate) is_stand_in: bool,
}

/// Something of the project's that is not run, and why.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Omission {
    pub(crate) source: String,
    pub(crate) what: String,
    pub(crate) why: String,
}

impl Omission {
    pub(crate) fn new(source: &str, what: &str, why: impl Into<String>) -> Self {
        Self { source: source.to_owned(), what: what.to_owned(), why: why.into() }
    }
}
