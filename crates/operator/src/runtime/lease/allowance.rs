//! The time that a call to an application needs beyond the Lease's usual. It is stored in the Lease before the call is
//! made, for a successor to wait out.

use std::time::Duration;

use serde::Deserialize;
use trueup_api::{DriverSpec, Undo};
use trueup_plan::Call;

use crate::runtime::shutdown::LONGEST_HOLD;

/// No driver may be given a longer one.
const LONGEST_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Allowance {
    /// For going on with no renewal, as a call that holds an application's clients must get to letting them go.
    pub(super) to_finish: Duration,
    /// For the application to work on a request, which it does even if its sender has died.
    pub(super) to_answer: Duration,
}

impl Allowance {
    pub const fn to_answer(timeout: Duration) -> Self {
        Self { to_finish: Duration::ZERO, to_answer: timeout }
    }

    /// None for a call that only asks.
    pub fn of(call: &Call, driver: Option<&DriverSpec>) -> Self {
        let timeout = || trueup_api::Duration::deserialize(&driver?.only()?.1["timeout"]).ok();
        let changing = || Self::to_answer(timeout().map_or(LONGEST_TIMEOUT, |timeout| timeout.0.unsigned_abs()));
        match call {
            Call::Drain { debts, .. } if debts.iter().any(|debt| debt.undo == Undo::AtOnce) => {
                Self { to_finish: LONGEST_HOLD, ..changing() }
            }
            Call::Drain { .. } | Call::Undo { .. } | Call::Relieve { .. } => changing(),
            _ => Self::default(),
        }
    }

    pub(super) fn most(self, other: Self) -> Self {
        Self { to_finish: self.to_finish.max(other.to_finish), to_answer: self.to_answer.max(other.to_answer) }
    }

    pub(super) fn least(self, other: Self) -> Self {
        Self { to_finish: self.to_finish.min(other.to_finish), to_answer: self.to_answer.min(other.to_answer) }
    }

    pub(super) fn covers(self, other: Self) -> bool {
        self.most(other) == self
    }
}
