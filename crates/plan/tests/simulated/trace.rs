//! A run of the model in words: a line for each pass, and for each stretch of what others do.

use std::rc::Rc;

use crate::model::{Model, Move};

/// Tells `moves`, and then `cycle` as what repeats for ever.
pub fn tell(start: &Model, moves: &[Move], cycle: &[Move]) -> String {
    let mut model = start.clone();
    model.worlds.iter_mut().for_each(|world| Rc::make_mut(world).story = Some(Vec::new()));
    let mut text = lines(&mut model, moves);
    if !cycle.is_empty() {
        text += "and then, for ever:\n";
        text += &lines(&mut model, cycle);
    }
    text
}

fn lines(model: &mut Model, moves: &[Move]) -> String {
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    let mut is_line_over = true;
    for step in moves {
        let label = |who: &str, at: usize| if model.worlds.len() > 1 { format!("{who} {at}") } else { who.into() };
        let (who, words) = match step {
            Move::Request(at) | Move::Reuse(at) | Move::PassFromCache(at, _) | Move::Deliver(at) => {
                (label("operator", *at), None)
            }
            Move::Change(at, change) => (label("cluster", *at), Some(model.worlds[*at].cluster.describe(*change))),
            Move::Wait => ("time".into(), Some("passes".into())),
            Move::Disturb(at, disturbance) => (label("!", *at), Some(format!("{disturbance:?}"))),
        };
        let was_idle = model.worlds.iter().all(|world| world.pass.is_none());
        *model = model.after(step).unwrap().0;
        let told = model.worlds.iter_mut().flat_map(|world| Rc::make_mut(world).story.replace(Vec::new()).unwrap());
        let words: Vec<String> = words.into_iter().chain(told).collect();
        match lines.last_mut() {
            Some((last, line)) if *last == who && !(is_line_over && was_idle) => line.extend(words),
            _ if words.is_empty() => {}
            _ => lines.push((who, words)),
        }
        is_line_over = matches!(step, Move::Request(_) | Move::Reuse(_) | Move::PassFromCache(..));
    }
    // A pass that only reads is not worth a line.
    let lines = lines.into_iter().map(|(who, words)| (who, shorten(&words))).filter(|(_, line)| line != "reads");
    lines.map(|(who, line)| format!("  {who:>10}  {line}\n")).collect::<Vec<_>>().concat()
}

fn shorten(words: &[String]) -> String {
    let line = words.join(", ").replace("reads a set, reads its pods", "reads");
    let mut words: Vec<&str> = line.split(", ").collect();
    words.dedup();
    words.join(", ")
}
