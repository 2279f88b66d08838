//! The morning report.

mod attention;
mod card;
mod chart;
mod context;
mod diff_view;
mod distrust;
mod headline;
mod highlight;
mod items;
mod measured;
mod next;
mod outline;
mod pace;
mod page;
pub mod pieces;
mod plot;
mod render;
mod reviewing;
mod sections;
mod shown;
mod timeline;

pub use attention::{Attention, AttentionKind, attention};
pub use context::Context;
pub(super) use distrust::gate_caveats;
pub use headline::headline;
pub use items::{FindingReport, ItemReport};
pub use measured::Measured;
pub use next::{NextStep, Question, questions};
pub(super) use outline::LEGEND;
pub use page::html;
pub use sections::{Changed, Landed, Open, Proven, Report};
pub use shown::ShownReport;
pub use timeline::{Span, SpanKind};

pub use {
    context::{ItemChange, Surroundings},
    headline::progress,
    next::carry_on,
};

pub use crate::data::fates::Fate;
pub use crate::data::state::evidence::{ChangeKind, Doubt, DoubtKind};
pub use crate::data::state::number::{Attempt, Comparison};
pub use crate::data::state::reach::Lines;
pub use crate::data::state::review::{FindingKind, FindingStatus};
pub use crate::data::state::shown::{Picture, Shown, View};
// For `autoloop-git`, which pins this crate's exact version.
#[doc(hidden)]
pub use crate::policy::morning::holding::{ForeignCommit, Holding, LineChange, Unit};
