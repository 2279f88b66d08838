//! Go.

use super::recipe::Recipe;
use super::stack::{OwnPlace, Stack, TestRunner, caches};
use crate::reading::project::step::Kind;

pub(super) const STACK: Stack = Stack {
    dependency_lists: "go.mod go.sum",
    dependency_pattern: r"(?m)^(?:require)?\s+(\S+\.\S+) v\S+\s*$",
    caches: caches!(
        "$GOPATH/pkg/ $GOMODCACHE/ $GOCACHE/ $XDG_CACHE_HOME/go-build/",
        on_a_mac: "~/Library/Caches/go-build/"
    ),
    // It remembers its findings by their full paths.
    own_places: &[OwnPlace::Always("GOLANGCI_LINT_CACHE"), OwnPlace::Always("STATICCHECK_CACHE")],
    runners: &[TestRunner::asked("go test", " -v", " -failfast")],
    recipe: |folder| {
        Ok(Recipe::testing("go test ./...")
            .with_if(folder.has(".golangci.*"), Kind::Lint, "golangci-lint run")
            .with(Kind::Lint, "go vet ./...")
            .with(Kind::Fix, "gofmt -w ."))
    },
    registries: "proxy.golang.org sum.golang.org",
    ..Stack::of("go.mod", "go gofmt golangci-lint")
};
