//! The pages. Their templates escape every value but the pieces of the report, which escape their own.

pub(crate) mod finish;
pub(crate) mod frame;
pub(crate) mod night;
pub(crate) mod overview;
pub(crate) mod review;
pub(crate) mod session;
