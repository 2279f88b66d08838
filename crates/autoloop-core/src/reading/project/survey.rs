//! Every command that a project could be set up, formatted or judged by. None has been tried.

use super::census::defined_tests;
use super::ci::{self, Command};
use super::guess::FILL_SUBMODULES;
use super::installs::{self, Install};
use super::meaning::{Meaning, demands_clean_tree, meaning, outward_word, speaks_of_data};
use super::parts::{Part, parts};
use super::pre_commit;
use super::step::{Authority, Kind, Omission, Step};
use crate::data::globs::with_folders;
use crate::data::state::Settings;
use crate::reading::files::{Files, fits};
use crate::reading::shell::{cannot_fail, chain, chainable, in_folder, with_variables};
use crate::reading::tasks::expansion;

/// The names of the tasks that are taken when CI does not say, best first.
const TASKS: &str = "test typecheck type-check types lint check format:check fmt:check format-check fmt-check \
    format fmt fix lint:fix";
/// Python tools that CI often gets from an action or from its machine.
const UNLISTED_TOOLS: &str = "ruff black flake8 isort pre-commit tox nox";

/// What a project's files say of how it is judged.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub(crate) steps: Vec<Step>,
    pub(crate) omissions: Vec<Omission>,
    /// How many tests the files seem to define.
    pub(crate) defined_tests: u32,
}

impl Survey {
    /// Lets the commands that the user gave take the place of all others of their kind.
    pub fn overrule(&mut self, given: &Settings) {
        self.steps.retain(|step| given.verify.is_none() || matches!(step.kind, Kind::SetUp | Kind::Fix));
        self.replace(given, "your options", |_| Ok(()));
    }

    /// Lets the commands that an agent proposes take the place of the set-up and the tests. Lints stay.
    pub fn take_proposal(&mut self, files: &dyn Files, proposed: &Settings) {
        self.replace(proposed, "the agent", |command| vetted(files, "", command));
    }

    fn replace(&mut self, new: &Settings, source: &str, vet: impl Fn(&str) -> Result<(), String>) {
        let commands = [
            (Kind::SetUp, &new.setup),
            (Kind::Test, &new.verify),
            (Kind::Fix, &new.fix),
            (Kind::Further, &new.final_verify),
        ];
        for (kind, command) in commands.into_iter().filter_map(|(kind, command)| Some((kind, command.as_ref()?))) {
            self.steps.retain(|step| step.kind != kind);
            match vet(command) {
                Err(why) => self.omissions.push(Omission::new(source, command, why)),
                Ok(()) if command.trim().is_empty() => {}
                Ok(()) => self.steps.push(Step { command: chainable(command), ..step(kind, Authority::Given, source) }),
            }
        }
    }
}

/// Reads the manifests, CI, the pre-commit hooks and the task runners, for a user who stands in `start`.
pub fn survey(files: &dyn Files, start: &str) -> Survey {
    let mut reader = Reader { files, survey: Survey::default() };
    let parts = parts(files, start);
    if let Some(part) = parts.first().filter(|_| files.read(".gitmodules").is_some()) {
        let step = Step { part: part.folder.path.clone(), ..step(Kind::SetUp, Authority::Demanded, ".gitmodules") };
        reader.survey.steps.push(Step { command: FILL_SUBMODULES.to_owned(), ..step });
    }
    for job in ci::jobs(files, &mut reader.survey.omissions) {
        reader.take_job(&parts, &job);
    }
    for part in &parts {
        reader.survey.omissions.extend(part.unreadable.clone());
        reader.take_hooks(part);
        reader.take_manifests(part);
    }
    // Each leg of a matrix gives the same ones.
    for omission in std::mem::take(&mut reader.survey.omissions) {
        if !reader.survey.omissions.contains(&omission) {
            reader.survey.omissions.push(omission);
        }
    }
    let outermost = parts.iter().filter(|part| !part.recipes.is_empty()).map(|part| &part.folder.path);
    reader.survey.defined_tests = outermost.map(|folder| defined_tests(files, folder)).sum();
    reader.survey
}

/// Why a command may not even be tried, if it or anything that it runs reaches outward.
fn vetted(files: &dyn Files, folder: &str, command: &str) -> Result<(), String> {
    let word = expansion(files, folder, command).iter().find_map(|text| outward_word(text));
    word.map_or(Ok(()), |word| Err(format!("it may deploy, publish or change this machine (`{word}`)")))
}

fn is_own_task(files: &dyn Files, command: &Command) -> bool {
    expansion(files, &command.folder, &command.text).iter().skip(1).any(|text| !text.trim().is_empty())
}

/// The network may be open, and CI's database on `localhost` is the user's own here.
fn may_change_data(files: &dyn Files, command: &Command) -> bool {
    let texts = expansion(files, &command.folder, &command.text);
    command.variables.values().chain(&texts).any(|text| speaks_of_data(text))
}

fn step(kind: Kind, authority: Authority, source: &str) -> Step {
    Step {
        kind,
        authority,
        source: source.to_owned(),
        command: String::new(),
        needs: Vec::new(),
        part: String::new(),
        is_unnamed: false,
        is_stand_in: false,
    }
}

struct Reader<'a> {
    files: &'a dyn Files,
    survey: Survey,
}

impl Reader<'_> {
    fn take_job(&mut self, parts: &[Part<'_>], job: &ci::Job) {
        let (mut needs, mut follows_tests) = (Vec::new(), false);
        let demanded = |kind| step(kind, Authority::Demanded, &job.source);
        for command in &job.commands {
            let holds = |part: &&Part<'_>| {
                part.folder.path.is_empty() || with_folders(&command.folder).any(|it| it == part.folder.path)
            };
            let mut omit = |why: &str| self.survey.omissions.push(Omission::new(&job.source, &command.text, why));
            let Some(part) = parts.iter().rfind(holds) else {
                omit("it is for another folder of the repository");
                continue;
            };
            match (vetted(self.files, &command.folder, &command.text), meaning(&command.text)) {
                (Err(why), _) => omit(&why),
                _ if cannot_fail(&command.text) => omit(ci::MAY_FAIL),
                (_, Meaning::Endless) => omit("it seems to serve, watch, measure or tidy, and not to check"),
                // It judges what the steps before it have written, so it is nothing without them.
                (_, Meaning::Unknown) if demands_clean_tree(&command.text) => {
                    let earlier =
                        self.survey.steps.iter().filter(|it| it.source == job.source && it.kind != Kind::SetUp);
                    let all = earlier.map(|it| it.command.clone()).chain([in_folder(&command.folder, &command.text)]);
                    let (command, part) = (chain(all).unwrap_or_default(), part.folder.path.clone());
                    self.push(Step { command, part, needs: needs.clone(), ..demanded(Kind::Further) });
                }
                // Only a task or a script of the project's own can be read before it is tried.
                (_, Meaning::Unknown) if !is_own_task(self.files, command) => {
                    omit("it is neither a known check nor one of the project's own tasks");
                }
                (_, Meaning::Unknown) if may_change_data(self.files, command) => {
                    omit("it is no known check, and may change a database or a server");
                }
                (_, Meaning::Unknown) => {
                    // It may make what the tests need, or need what they make.
                    let kind = if follows_tests { Kind::Further } else { Kind::Build };
                    self.add(part, command, None, Step { needs: needs.clone(), is_unnamed: true, ..demanded(kind) });
                }
                (_, Meaning::Install) => match installs::adopted(&command.text, part.installer) {
                    Some(Install::More(install)) => needs.push(in_folder(&command.folder, &install)),
                    Some(Install::Everything(install)) => self.push(Step {
                        command: in_folder(&command.folder, &install),
                        part: part.folder.path.clone(),
                        is_stand_in: true,
                        ..demanded(Kind::SetUp)
                    }),
                    None => omit("it installs, which the set-up does in its own way"),
                },
                (_, Meaning::Step(kind)) => {
                    follows_tests |= kind == Kind::Test;
                    self.add(part, command, None, Step { needs: needs.clone(), ..demanded(kind) });
                }
            }
        }
    }

    fn take_hooks(&mut self, part: &Part<'_>) {
        let source = part.folder.path_of(pre_commit::FILE);
        let hooks = match part.folder.read(pre_commit::FILE).map(|text| pre_commit::read(&text)) {
            None => return,
            Some(Err(why)) => return self.survey.omissions.push(Omission::new(&source, "", why)),
            Some(Ok(hooks)) => hooks,
        };
        let runs_hooks = |step: &Step| step.command.contains("pre-commit run");
        match hooks.entries.iter().try_for_each(|entry| vetted(self.files, &part.folder.path, entry)) {
            Err(why) => {
                self.survey.steps.retain(|step| !runs_hooks(step));
                self.survey.omissions.push(Omission::new(&source, pre_commit::RUN_ALL, why));
            }
            Ok(()) if self.survey.steps.iter().any(runs_hooks) => {}
            Ok(()) => self.add_own(part, pre_commit::RUN_ALL, None, step(Kind::Lint, Authority::Demanded, &source)),
        }
        for hook in hooks.tools {
            self.add_own(part, &hook.command, hook.version.as_deref(), step(hook.kind, Authority::Hook, &source));
        }
    }

    fn take_manifests(&mut self, part: &Part<'_>) {
        let source = part.folder.path_of("verify.sh");
        part.script().iter().for_each(|it| self.add_own(part, it, None, step(Kind::Test, Authority::Given, &source)));
        let tasks = TASKS.split_whitespace().flat_map(|wanted| part.tasks().filter(move |(name, _)| name == wanted));
        for (_, command) in tasks {
            if let Meaning::Step(kind) = meaning(command) {
                self.add_own(part, command, None, step(kind, Authority::Task, "the project's tasks"));
            }
        }
        for recipe in &part.recipes {
            let usual = |kind| step(kind, Authority::Convention, "the project's manifest");
            let main = [(Kind::SetUp, &recipe.set_up), (Kind::Test, &recipe.test)];
            for (kind, command) in main.into_iter().filter_map(|(kind, command)| Some((kind, command.as_ref()?))) {
                let (folder, source) = (&part.folder.path, usual(kind).source);
                match vetted(self.files, folder, command).err().filter(|_| kind == Kind::Test) {
                    Some(why) => self.survey.omissions.push(Omission::new(&source, command, why)),
                    None => {
                        self.push(Step { command: in_folder(folder, command), part: folder.clone(), ..usual(kind) })
                    }
                }
            }
            recipe.conventions.iter().for_each(|(kind, command)| self.add_own(part, command, None, usual(*kind)));
        }
    }

    /// Adds a command that runs in the part's own folder.
    fn add_own(&mut self, part: &Part<'_>, text: &str, version: Option<&str>, step: Step) {
        let command = Command { text: text.to_owned(), folder: part.folder.path.clone(), ..Command::default() };
        match vetted(self.files, &command.folder, text) {
            Ok(()) => self.add(part, &command, version, step),
            Err(why) => self.survey.omissions.push(Omission::new(&step.source, text, why)),
        }
    }

    /// `version` is that of the command's tool, where the project pins one.
    fn add(&mut self, part: &Part<'_>, command: &Command, version: Option<&str>, mut step: Step) {
        let is_for_commits =
            || expansion(self.files, &command.folder, &command.text).iter().any(|it| demands_clean_tree(it));
        if step.kind != Kind::Fix && step.authority != Authority::Given && is_for_commits() {
            step.kind = Kind::Further;
        }
        let tool = command.text.split(' ').next().unwrap_or_default();
        let is_installed = step.needs.iter().any(|need| need.contains(tool));
        let (text, need) = match part.installer {
            Some(installer) if fits(UNLISTED_TOOLS, tool) && !is_installed => {
                installer.with_tool(&command.text, version)
            }
            Some(installer) => (installer.within(&command.text), None),
            None => (command.text.clone(), None),
        };
        step.needs.extend(need.map(|need| in_folder(&part.folder.path, &need)));
        let text = chainable(&with_variables(&command.variables, &text));
        self.push(Step { command: in_folder(&command.folder, &text), part: part.folder.path.clone(), ..step });
    }

    fn push(&mut self, step: Step) {
        self.survey.steps.retain(|known| step.is_stand_in || !known.is_stand_in || known.command != step.command);
        if self.survey.steps.iter().all(|known| known.command != step.command) {
            self.survey.steps.push(step);
        }
    }
}
