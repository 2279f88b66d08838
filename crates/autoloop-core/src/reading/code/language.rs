//! The languages whose code can be read.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Rust,
    Python,
    /// With TypeScript, whose comments and strings are the same.
    JavaScript,
    Go,
    /// With Kotlin, Scala, Swift and Dart, whose comments and strings are close to it.
    Java,
    Ruby,
    CSharp,
    /// With C++ and Objective-C.
    C,
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "rs" => Self::Rust,
            "py" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::JavaScript,
            "go" => Self::Go,
            "java" | "kt" | "scala" | "swift" | "dart" => Self::Java,
            "rb" => Self::Ruby,
            "cs" => Self::CSharp,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "m" | "mm" => Self::C,
            _ => return None,
        })
    }

    pub(crate) fn line_comment(self) -> &'static str {
        if matches!(self, Self::Python | Self::Ruby) { "#" } else { "//" }
    }
}
