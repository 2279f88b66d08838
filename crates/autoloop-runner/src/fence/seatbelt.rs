//! The fence on macOS. Paths go in as parameters, so none can change the profile.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::bounds::Bounds;

const PROGRAM: &str = "/usr/bin/sandbox-exec";

pub(super) fn probe() -> Command {
    let mut command = command(&Bounds::default());
    command.arg("/usr/bin/true");
    command
}

/// The last rule that matches wins.
pub(super) fn command(bounds: &Bounds) -> Command {
    let mut profile =
        String::from("(version 1)\n(allow default)\n(deny file-write*)\n(allow file-write* (subpath \"/dev\"))\n");
    let closed = bounds.hidden.iter().chain(bounds.filtered.iter().map(|(path, _)| path));
    let rules: [(&str, Vec<&PathBuf>); 5] = [
        ("allow file-write* (subpath @)", bounds.writable.iter().collect()),
        ("deny file-write* (subpath @)", bounds.frozen.iter().collect()),
        ("deny file-read-data file-write* (subpath @)", closed.collect()),
        ("deny network-outbound (remote unix-socket (subpath @))", bounds.hidden.iter().collect()),
        ("allow file-read-data (subpath @)", bounds.shown.iter().collect()),
    ];
    let mut command = Command::new(PROGRAM);
    let each = rules.iter().flat_map(|(rule, paths)| paths.iter().map(move |path| (rule, path)));
    for (nth, (rule, path)) in each.enumerate() {
        profile += &format!("({})\n", rule.replace('@', &format!("(param \"P{nth}\")")));
        command.arg("-D").arg(OsString::from_iter([format!("P{nth}=").as_ref(), path.as_os_str()]));
    }
    command.args(["-p", &profile, "--"]);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_never_part_of_the_profile() {
        let hostile = PathBuf::from("/a\") (allow default");
        let command = command(&Bounds {
            writable: [hostile.clone()].into(),
            hidden: ["/keys".into()].into(),
            ..Bounds::default()
        });
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
        let profile = &args[args.len() - 2];
        assert_eq!(args[1], format!("P0={}", hostile.display()));
        assert!(
            profile.contains("(allow file-write* (subpath (param \"P0\")))\n(deny file-read-data")
                && !profile.contains("/a")
        );
    }
}
