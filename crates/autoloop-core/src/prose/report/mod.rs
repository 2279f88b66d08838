//! The morning report.

mod context;
mod distrust;
mod headline;
mod items;
mod page;
mod render;
mod sections;
mod timeline;

pub use context::Context;
pub use headline::headline;
pub use items::ItemReport;
pub use page::html;
pub use sections::{Changed, Landed, Open, Proven, Report};
pub use timeline::{Span, SpanKind};

pub use crate::data::state::evidence::{Doubt, DoubtKind};
