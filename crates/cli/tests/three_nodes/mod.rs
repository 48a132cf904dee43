//! Nodes that are drained, cut off or lost. These need `LAB_NODES=3`, and have that lab to themselves, one at a time.

mod drains;
mod losses;
mod ordeal;
mod rig;
