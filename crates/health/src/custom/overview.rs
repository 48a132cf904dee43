/// What the status says as a whole, which colours each piece of it.
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Overview {
    pub has_conditions: bool,
    /// The whole has neither conditions nor a state, so its parts are all that there is.
    pub is_silent: bool,
    pub says_ready: bool,
    /// The controller has weighed its minor conditions, and found the object well.
    pub is_summed_up: bool,
    /// It says Ready or is retrying, so a failure is not final unless it is said outright.
    pub doubts_failure: bool,
    pub has_succeeded: bool,
    pub is_run: bool,
    /// It is a run that has ended, so that nothing of it need be alive.
    pub is_over: bool,
    pub is_scaled_to_zero: bool,
}
