//! Bounds the time and memory that compiling rules takes, however many there are.

/// In bytes of source.
const LIMIT: usize = 256 << 10;
/// What even the shortest expression counts for.
const LEAST: usize = 16;
/// Building a regular expression counts as the source that takes as long to parse.
const STEPS_PER_BYTE: usize = 16;

/// How much of the limit has been used.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::rules) struct Quota(usize);

impl Quota {
    pub fn take(&mut self, bytes: usize) -> Result<(), String> {
        self.0 += bytes.max(LEAST);
        if self.0 > LIMIT {
            return Err(format!("the rules are larger in all than the limit of {} KiB", LIMIT >> 10));
        }
        Ok(())
    }

    pub(super) fn take_steps(&mut self, steps: usize) -> Result<(), String> {
        self.take(steps / STEPS_PER_BYTE).map_err(|problem| format!("{problem}, with their patterns compiled"))
    }
}
