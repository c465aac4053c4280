//! Why a shader could not be proven safe to run.

use vkwarm_protocol::worker::{Execution, Skip};

/// The most instructions that are interpreted for one invocation. This also bounds the invocation's
/// work on the device.
pub const MAX_STEPS: u64 = 500_000;

/// Why a shader is not proven safe to run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unproven {
    /// The shader breaks a rule of SPIR-V, so nothing can be said of what it does.
    #[error("its shader is not valid: {0}")]
    Invalid(String),
    /// The shader uses this, which the analysis does not model.
    #[error("it uses {0}")]
    Unsupported(String),
    /// This access may reach memory that the shader was not given.
    #[error("{0} is not shown to stay in bounds")]
    Access(&'static str),
    /// The shader may never end.
    #[error("its loops are not shown to end within {} steps", MAX_STEPS)]
    Loop,
    /// Interpreting the shader's invocations one by one takes too many steps.
    #[error("its loops are too long to follow for every invocation")]
    TotalSteps,
    /// Some invocations may wait at a barrier that others never reach.
    #[error("its invocations are not shown to meet at the same barriers")]
    Barrier,
}

impl Unproven {
    pub fn unsupported(what: impl ToString) -> Self {
        Self::Unsupported(what.to_string())
    }

    pub fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }
}

pub type Proven<T = ()> = Result<T, Unproven>;

impl From<Unproven> for Execution {
    fn from(unproven: Unproven) -> Self {
        let kind = match unproven {
            Unproven::Invalid(_) => Skip::InvalidShader,
            Unproven::Unsupported(_) => Skip::Unsupported,
            Unproven::Access(_) => Skip::UnboundedAccess,
            Unproven::Loop | Unproven::TotalSteps => Skip::UnboundedLoop,
            Unproven::Barrier => Skip::DivergentBarrier,
        };
        Self::Skipped(kind, unproven.to_string())
    }
}
