//! The fence on macOS. Paths go in as parameters, so none can change the profile.

use std::ffi::OsString;
use std::process::Command;

use super::bounds::Bounds;
use super::rules::Access;

const PROGRAM: &str = "/usr/bin/sandbox-exec";

pub(super) fn probe() -> Command {
    let mut command = command(&Bounds::default());
    command.arg("/usr/bin/true");
    command
}

/// The last rule that matches wins.
pub(super) fn command(bounds: &Bounds) -> Command {
    let mut profile = String::from("(version 1)\n(allow default)\n(deny file-write*)\n");
    let mut command = Command::new(PROGRAM);
    for (nth, (path, access)) in bounds.rules.iter().enumerate() {
        let lines = match access {
            Access::Write => "(allow file-read-data file-write* @)\n",
            Access::Read | Access::Settings => "(allow file-read-data @)\n(deny file-write* @)\n",
            Access::Filtered(_) => "(deny file-read-data file-write* @)\n",
            Access::Hidden => "(deny file-read-data file-write* @)\n(deny network-outbound (remote unix-socket @))\n",
        };
        profile += &lines.replace('@', &format!("(subpath (param \"P{nth}\"))"));
        command.arg("-D").arg(OsString::from_iter([format!("P{nth}=").as_ref(), path.as_os_str()]));
    }
    profile += "(allow file-write* (subpath \"/dev\"))\n";
    command.args(["-p", &profile, "--"]);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(rules: &[(&str, Access)]) -> Vec<String> {
        let mut bounds = Bounds::default();
        rules.iter().for_each(|(path, access)| bounds.rules.set(path.into(), access.clone()));
        command(&bounds).get_args().map(|arg| arg.to_string_lossy().into_owned()).collect()
    }

    #[test]
    fn a_path_is_never_part_of_the_profile() {
        let hostile = "/x\") (allow default";
        let args = arguments(&[(hostile, Access::Write)]);
        assert_eq!(args[1], format!("P0={hostile}"));
        assert!(args[3].contains("(param \"P0\")") && !args[3].contains("/x"));
    }

    #[test]
    fn the_rule_for_the_inner_path_comes_last() {
        let args = arguments(&[("/home/tree", Access::Write), ("/home", Access::Read)]);
        assert_eq!([&args[1], &args[3]], ["P0=/home", "P1=/home/tree"]);
        let (denied, allowed) = (
            "(deny file-write* (subpath (param \"P0\")))",
            "(allow file-read-data file-write* (subpath (param \"P1\")))",
        );
        assert!(args[5].contains(&format!("{denied}\n{allowed}")), "{}", args[5]);
    }
}
