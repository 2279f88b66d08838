//! .NET.

use super::recipe::Recipe;
use super::stack::{OwnPlace, Stack, TestRunner};
use crate::reading::project::step::Kind;
use crate::reading::shell;

const MANIFESTS: &str = "*.sln *.slnx *.csproj *.fsproj";

pub(super) const STACK: Stack = Stack {
    dependency_lists: "*.csproj *.fsproj Directory.Packages.props packages.lock.json",
    dependency_pattern: r#"<Package(?:Reference|Version)\s+Include="([^"]+)""#,
    caches: "$NUGET_PACKAGES/ ~/.nuget/packages/ $NUGET_HTTP_CACHE_PATH/ ~/.local/share/NuGet/ ",
    own_places: &[OwnPlace::Always("NUGET_SCRATCH")],
    runners: &[TestRunner::asked("dotnet test", r#" --logger "console;verbosity=normal""#, "")],
    recipe: |folder| {
        let project = shell::quote(folder.find(MANIFESTS).next().unwrap_or_default());
        // On Microsoft.Testing.Platform, a flag says which kind of file it is.
        let is_platform = folder.read("global.json").is_some_and(|it| it.contains("Microsoft.Testing.Platform"));
        let kind = match is_platform {
            true if project.contains(".sln") => "--solution ",
            true => "--project ",
            false => "",
        };
        Ok(Recipe::testing(format!("dotnet test {kind}{project}"))
            .after(format!("dotnet restore {project}"))
            .yielding()
            .with(Kind::Format, format!("dotnet format {project} --verify-no-changes"))
            .with(Kind::Fix, format!("dotnet format {project}")))
    },
    registries: "api.nuget.org globalcdn.nuget.org",
    ..Stack::of(MANIFESTS, "dotnet")
};
