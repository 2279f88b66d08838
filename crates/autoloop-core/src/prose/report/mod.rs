//! The morning report.

mod context;
mod distrust;
mod headline;
mod page;
mod render;
mod sections;
mod timeline;

pub use context::Context;
pub use headline::headline;
pub use page::html;
pub use sections::{Changed, Landed, Open, Proven, Report};
pub use timeline::{Span, SpanKind};
