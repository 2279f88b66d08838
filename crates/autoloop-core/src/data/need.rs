//! What a command lacks in the sandbox.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that the sandbox keeps from a command, and that only the user can allow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Need {
    /// To read this path.
    Read(String),
    /// To write this path.
    Write(String),
    /// To get this variable.
    Variable(String),
    /// To reach this `HOST:PORT`, which may be a port of this machine.
    Host(String),
}

/// How the sandbox is to blame for a command's failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Obstacle {
    /// The command failed without these, and passed with them.
    Lacks(Vec<Need>),
    /// The command asked for these in vain. It could not be tried with them, short of allowing them.
    MayLack(Vec<Need>),
    /// A program ignores the proxy of a restricted network.
    DirectConnection,
    /// The command passes with all that is hidden, and there was no time to find the part that it needs.
    Unnamed,
}

impl Need {
    /// The option that allows it.
    pub fn option(&self) -> String {
        let (option, value) = match self {
            Self::Read(path) => ("--allow-read", path),
            Self::Write(path) => ("--allow-write", path),
            Self::Variable(name) => ("--env", name),
            Self::Host(host) => ("--allow-host", host),
        };
        format!("{option} {}", shell_words::quote(value))
    }
}

impl Obstacle {
    /// What could be allowed.
    pub fn needs(&self) -> &[Need] {
        match self {
            Self::Lacks(needs) | Self::MayLack(needs) => needs,
            Self::DirectConnection | Self::Unnamed => &[],
        }
    }

    /// What to do about it.
    pub fn remedy(&self) -> String {
        match self {
            Self::Lacks(needs) | Self::MayLack(needs) => {
                format!("to allow that, pass {}", needs.iter().map(Need::option).collect::<Vec<_>>().join(" "))
            }
            Self::DirectConnection => "point it at HTTPS_PROXY, or pass --network open".to_owned(),
            Self::Unnamed => "name what it needs with --allow-read, --allow-write or --env".to_owned(),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path) => write!(f, "read {path}"),
            Self::Write(path) => write!(f, "write {path}"),
            Self::Variable(name) => write!(f, "get the variable {name}"),
            Self::Host(host) => write!(f, "reach {host}"),
        }
    }
}

/// It follows the name of the command, as in "the gate".
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs = self.needs().iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
        match self {
            Self::Lacks(_) => write!(f, "fails only because of the sandbox: it needs to {needs}"),
            Self::MayLack(_) => write!(f, "fails in the sandbox, where it could not {needs}"),
            Self::DirectConnection => {
                write!(f, "fails because one of its programs ignores the restricted network's proxy")
            }
            Self::Unnamed => write!(f, "fails only because of something that the sandbox hides"),
        }
    }
}
