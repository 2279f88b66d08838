//! The fence on macOS. Paths go in as parameters, so none can change the profile.

use std::ffi::OsString;
use std::process::Command;

use super::rules::{Access, Rules};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE: &str = include_str!("seatbelt.sb");
/// The services that answer for the keychain, which only an agent that keeps its login there may ask.
const KEYCHAIN: &str =
    "(allow mach-lookup (global-name \"com.apple.SecurityServer\") (global-name \"com.apple.securityd.xpc\"))\n";

/// The last rule that matches wins.
pub(super) fn command(rules: &Rules, is_sealed: bool) -> Command {
    let mut profile = String::from(BASE);
    let mut command = Command::new(PROGRAM);
    for (nth, (path, access)) in rules.iter().enumerate() {
        let lines = match access {
            Access::Write => "(allow file-read* file-map-executable file-write* network-bind network-outbound @)\n",
            Access::Read => "(allow file-read* file-map-executable network-outbound @)\n(deny file-write* @)\n",
            _ => "(deny file-read-data file-write* network-outbound @)\n",
        };
        profile += &lines.replace('@', &format!("(subpath (param \"P{nth}\"))"));
        command.arg("-D").arg(OsString::from_iter([format!("P{nth}=").as_ref(), path.as_os_str()]));
        if access.is_shown() && path.ends_with("Library/Keychains") {
            profile += KEYCHAIN;
        }
    }
    if is_sealed {
        profile += "(deny network*)\n";
    }
    command.args(["-p", &profile, "--"]);
    command
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn arguments(listed: &[(&str, Access)]) -> Vec<String> {
        let mut rules = Rules::default();
        listed.iter().for_each(|(path, access)| rules.set(path.as_ref(), access.clone()));
        command(&rules, false).get_args().map(|arg| arg.to_string_lossy().into_owned()).collect()
    }

    #[test]
    fn it_begins_with_deny_and_opens_the_keychain_only_with_its_files() {
        let profile = arguments(&[("/made-up", Access::Read)]).swap_remove(3);
        assert!(profile.starts_with("(version 1)\n(deny default)\n") && !profile.contains("SecurityServer"));
        assert!(arguments(&[("/made-up/Library/Keychains", Access::Read)])[3].contains("SecurityServer"));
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
        let args = arguments(&[("/made-up/tree", Access::Write), ("/made-up", Access::Read)]);
        assert_eq!([&args[1], &args[3]], ["P0=/made-up", "P1=/made-up/tree"]);
        let (denied, allowed) = (
            "(deny file-write* (subpath (param \"P0\")))",
            "(allow file-read* file-map-executable file-write* network-bind network-outbound (subpath (param \"P1\")))",
        );
        assert!(args[5].contains(&format!("{denied}\n{allowed}")), "{}", args[5]);
    }
}
