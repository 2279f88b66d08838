//! The ways to make one line wrong. They keep every name, so that only a test of behaviour can notice.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::source::Line;
use crate::data::text::pattern;

/// Each pattern's group is replaced by its opposite. Those that change the most come first.
const SWAPS: [(&str, &[(&str, &str)]); 5] = [
    (r"[^=!<>]([=!]==?)[^=]", &[("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "===")]),
    (r" (<=|>=|<|>) ", &[("<", ">="), (">", "<="), ("<=", ">"), (">=", "<")]),
    (
        r#"[\w)\]](?: ([-+*/%]|[-+|]=|<<|>>) |([-+*/%]))[\w(]"#,
        &[
            ("+", "-"),
            ("-", "+"),
            ("*", "+"),
            ("/", "+"),
            ("%", "+"),
            ("+=", "-="),
            ("-=", "+="),
            ("|=", "&="),
            ("<<", ">>"),
            (">>", "<<"),
        ],
    ),
    (r"\b([Tt]rue|[Ff]alse)\b", &[("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")]),
    (
        r#"[\w)\]"] (&&|\|\||and|or|is not|is|not in)\s|\b(min|max|any|all|is_some|is_none|is_ok|is_err)\("#,
        &[
            ("&&", "||"),
            ("||", "&&"),
            ("and", "or"),
            ("or", "and"),
            ("is not", "is"),
            ("is", "is not"),
            ("not in", "in"),
            ("min", "max"),
            ("max", "min"),
            ("any", "all"),
            ("all", "any"),
            ("is_some", "is_none"),
            ("is_none", "is_some"),
            ("is_ok", "is_err"),
            ("is_err", "is_ok"),
        ],
    ),
];

struct Patterns {
    swaps: [Regex; SWAPS.len()],
    inert: Regex,
    condition: Regex,
    /// In a switch of Go's that has no value, each case is a condition.
    case: Regex,
    number: Regex,
    string: Regex,
    returned: Regex,
    statement: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    swaps: SWAPS.map(|(swap, _)| pattern(swap)),
    // Imports, declarations of types, attributes, assertions and logging; and loops, whose mutants tend to hang.
    inert: pattern(concat!(
        r"^\s*(?:(?:pub(?:\(.*\))? |export )?(?:import|from|use|using|package|require\w*|extern|mod|type|interface|impl",
        r"|where|declare|while|assert\w*|debug_assert\w*|__all__)\b|[#@]|export [*{]|\} from )",
        r"|\brequire\(|\bdyn |\bimpl |TYPE_CHECKING|__name__",
        r"|(?i:\b_?(?:log|logger|logging|console|tracing|slog))(?:\.|::)|\b(?:trace|debug|info|warn|error|dbg)!",
    )),
    condition: pattern(r"^\s*(?:\} ?)?(?:else )?(?:if|elif|elsif|unless) ?([^;]+?) ?[{:]?\s*$"),
    case: pattern(r"^\s*case ([a-z_][^,:]*):\s*$"),
    number: pattern(r"(?:^|[^\w.])(\d[\d_]*)(?:\.\d+)?(?:_?[a-z]\d+)?\b"),
    string: pattern(r#""{2,}"#),
    returned: pattern(r"\breturn (.+?);?\s*$"),
    statement: pattern(r"^\s*((?:await )?[\w.:$]+\(.*\)\??;?|[\w$]+[.\[][^=]*[^=!<>]= .*|continue;?|break;?)\s*$"),
});

type Edit = (Range<usize>, String);
/// Whether the change has written any of these bytes.
type IsAdded<'a> = &'a dyn Fn(&Range<usize>) -> bool;

/// The line with a wrong value or a wrong decision, in each way that there is. Only what it has `added` is touched.
pub(super) fn wrong_values(language: Language, line: Line<'_>, added: &[Range<usize>]) -> Vec<String> {
    let is_added = |part: &Range<usize>| added.iter().any(|new| new.start < part.end && part.start < new.end);
    let [equality, order, arithmetic, truth, logic] = std::array::from_fn(|nth| swap(nth, line, &is_added));
    let is_all_added = |(part, _): &Edit| added.iter().any(|new| new.start <= part.start && part.end <= new.end);
    let edits = [
        equality,
        order,
        negation(language, line).filter(is_all_added),
        arithmetic,
        truth,
        number(line, &is_added),
        string(language, line, &is_added),
        logic,
        null_guard(language, line).filter(|(part, _)| is_added(part)),
    ];
    applied(line, edits)
}

/// The line without its effect. Even a test that checks little may notice that.
pub(super) fn omissions(language: Language, line: Line<'_>) -> Vec<String> {
    let nothing = match language {
        Language::Python => "None",
        Language::JavaScript => "undefined",
        Language::Ruby | Language::Go => "nil",
        Language::Rust => "Default::default()",
        Language::Java => "null",
        Language::CSharp => "default",
        Language::C => "0",
    };
    let whole = |pattern: &Regex| pattern.captures(line.masked)?.get(1).filter(|part| is_balanced(part.as_str()));
    let (value, statement) = (whole(&PATTERNS.returned), whole(&PATTERNS.statement).filter(|_| line.indent() > 0));
    if language == Language::Go {
        // Go does not build with a variable or an import that nothing uses, so the code stays and is only never run.
        let returned = value.filter(|value| value.as_str() != nothing).map(|value| {
            let start = value.start() - "return ".len();
            (start..start, format!("if true {{ return {nothing} }}; "))
        });
        let dropped =
            statement.and_then(|it| Some((it.range(), format!("if false {{ {} }}", line.text.get(it.range())?))));
        return applied(line, [returned, dropped]);
    }
    let returned = value.map(|value| (value.range(), nothing.to_owned()));
    let dropped = statement.map(|statement| {
        let is_value = language == Language::Rust && !statement.as_str().ends_with(';');
        (
            statement.range(),
            if is_value {
                nothing
            } else if language == Language::Python {
                "pass"
            } else {
                ""
            }
            .to_owned(),
        )
    });
    applied(line, [returned, dropped])
}

/// The numbers of the lines inside `import ( … )`, which do not look like imports by themselves.
pub(super) fn grouped_imports(lines: &[Line<'_>]) -> BTreeSet<usize> {
    let (mut inside, mut is_open) = (BTreeSet::new(), false);
    for line in lines {
        if is_open {
            inside.insert(line.number);
        }
        is_open = (is_open || line.essence() == "import(") && !line.masked.contains(')');
    }
    inside
}

fn applied(line: Line<'_>, edits: impl IntoIterator<Item = Option<Edit>>) -> Vec<String> {
    let edits = edits.into_iter().flatten().filter(|_| !PATTERNS.inert.is_match(line.masked));
    let apply = |(part, with): Edit| Some([line.text.get(..part.start)?, &with, line.text.get(part.end..)?].concat());
    edits.filter_map(apply).filter(|wrong| wrong != line.text).collect()
}

fn swap(nth: usize, line: Line<'_>, is_added: IsAdded<'_>) -> Option<Edit> {
    let mut all = PATTERNS.swaps[nth].captures_iter(line.masked).filter_map(|it| it.iter().skip(1).flatten().next());
    let found = all.find(|found| is_added(&found.range()))?;
    let (_, opposite) = SWAPS[nth].1.iter().find(|(word, _)| *word == found.as_str())?;
    Some((found.range(), (*opposite).to_owned()))
}

fn negation(language: Language, line: Line<'_>) -> Option<Edit> {
    let case = || PATTERNS.case.captures(line.masked).filter(|_| language == Language::Go);
    let part = PATTERNS.condition.captures(line.masked).or_else(case)?.get(1)?;
    let (masked, condition) = (part.as_str(), line.text.get(part.range())?);
    let is_apart = line.masked[..part.start()].ends_with(' ') || masked.starts_with('(');
    if !is_apart || !is_balanced(masked) || masked.contains("let ") || masked.contains(": ") {
        return None;
    }
    let negated = match language {
        Language::Python => format!("not ({condition})"),
        Language::Rust | Language::Go | Language::Ruby => format!("!({condition})"),
        _ => format!("(!{})", Some(condition).filter(|_| masked.starts_with('(') && masked.ends_with(')'))?),
    };
    Some((part.range(), negated))
}

fn null_guard(language: Language, line: Line<'_>) -> Option<Edit> {
    let at = line
        .masked
        .find(if language == Language::Ruby { "&." } else { "?." })
        .filter(|_| language != Language::Rust)?;
    Some((at..at + 1, String::new()))
}

fn number(line: Line<'_>, is_added: IsAdded<'_>) -> Option<Edit> {
    let all = PATTERNS.number.captures_iter(line.masked).filter_map(|found| found.get(1));
    let digits = all.filter(|digits| is_added(&digits.range())).last()?;
    let value: u64 = digits.as_str().replace('_', "").parse().ok()?;
    Some((digits.range(), value.checked_add(1)?.to_string()))
}

fn string(language: Language, line: Line<'_>, is_added: IsAdded<'_>) -> Option<Edit> {
    let has_characters = !matches!(language, Language::Python | Language::JavaScript | Language::Ruby);
    // A line that is only a string is a directive, a name in a list or part of a longer text.
    let is_alone = line.masked.trim().trim_end_matches(';').chars().all(|c| c == '"') && line.indent() == 0;
    let edits =
        PATTERNS.string.find_iter(line.masked).filter(|it| !is_alone && is_added(&it.range())).filter_map(|found| {
            let literal = line.text.get(found.range())?;
            let quote = literal.find(['"', '\'', '`', '/']).filter(|at| *at <= 3 && *at + 1 < literal.len())?;
            let start = found.start() + quote + 1;
            match &literal[quote..] {
                quoted if quoted.starts_with("\"\"\"") || quoted.starts_with("\'\'\'") => None,
                quoted if quoted.starts_with('\'') && has_characters => Some((start..found.end() - 1, "~".to_owned())),
                _ => Some((start..start, "X".to_owned())),
            }
        });
    edits.last()
}

fn is_balanced(code: &str) -> bool {
    let step = |depth: u32, c| match c {
        '(' | '[' | '{' => Some(depth + 1),
        ')' | ']' | '}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    code.chars().try_fold(0, step) == Some(0)
}
